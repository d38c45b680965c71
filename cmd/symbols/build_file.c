#include "cmd/symbols/build_file.h"

#include "lib/base/array.h"

static const char *const content_words[] = {"code", "symbols", "dwarf", "whole-dwarf"};

json_object *build_contents_to_json(unsigned contents)
{
    json_object *words = json_object_new_array();

    for (size_t bit = 0; bit < LENGTH(content_words); bit++)
        if (contents >> bit & 1)
            json_append(words, json_text(content_words[bit]));
    return words;
}

unsigned build_contents_from_json(json_object *words)
{
    unsigned contents = 0;

    for (size_t i = 0; i < json_count(words); i++)
        for (size_t bit = 0; bit < LENGTH(content_words); bit++)
            if (strcmp(json_text_at(words, i), content_words[bit]) == 0)
                contents |= 1u << bit;
    return contents;
}
