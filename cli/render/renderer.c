#include "cli/render/renderer.h"

#include <stdarg.h>
#include <stdio.h>

void say(void (*print)(const char *text), const char *format, ...)
{
	char text[4096];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	print(text);
}
