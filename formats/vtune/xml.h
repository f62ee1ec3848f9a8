/* Visits the elements of one of VTune's small XML files. */
#pragma once

#include "base/source.h"

struct tl_xml_element {
	const char *name;
	const char **attributes; /* at its start; NULL at its end */
	const char *text;	 /* at its end */
};

/* An attribute's value, whatever type prefix its name has ("boolean:value"). "" if it is absent. */
const char *tl_xml_attribute(const struct tl_xml_element *element, const char *name);
/* A file that is not well formed is visited up to the fault, and gives TL_E_CORRUPT. */
struct tl_error *tl_xml_read(const struct tl_source *source,
			     struct tl_error *(*visit)(void *context,
						       const struct tl_xml_element *element),
			     void *context);
