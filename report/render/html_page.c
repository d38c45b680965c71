#include "report/render/html.h"

__asm__(".pushsection .rodata\n"
        ".globl html_style\n"
        "html_style: .incbin \"report/render/style.css\"\n"
        ".byte 0\n"
        ".popsection");

void html_begin_page(FILE *out, const char *title, const char *style_url)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s - inquest</title>\n",
           title);
    if (style_url)
        markup(out, "<link rel=\"stylesheet\" href=\"%s\">\n", style_url);
    else
        fprintf(out,
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'unsafe-inline'\">\n"
                "<style>\n%s</style>\n",
                html_style);
    markup(out, "<main>\n");
}

void html_end_page(FILE *out)
{
    markup(out, "</main>\n</html>\n");
}
