#include "cli/report/page.h"

#include <stdio.h>

#include "cli/render/markup.h"

void begin_page(const char *kind, const char *title)
{
	printf("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	       "style-src %s; script-src %s %s; base-uri 'none'; form-action 'none'\">\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
	       page_css.hash, tables_js.hash, flame_js.hash);
	print_escaped(title);
	printf(" - tracelite</title>\n<style>%s</style>\n</head>\n<body>\n<header>\n<p "
	       "class=\"brand\">tracelite %s</p>\n<h1>",
	       page_css.text, kind);
	print_escaped(title);
	puts("</h1>");
}

void end_page(bool has_flame_graphs)
{
	printf("</main>\n<footer>Made by tracelite " TL_VERSION ".</footer>\n<script>%s</script>\n",
	       tables_js.text);
	if (has_flame_graphs)
		printf("<script>%s</script>\n", flame_js.text);
	puts("</body>\n</html>");
}
