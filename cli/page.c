#include "page.h"

#include <ctype.h>
#include <string.h>

enum {
    WIDTH = 80,
    ITEM_COLUMN = 24
};

/* Writes text with roff's special characters escaped. Otherwise hyphens and quotes would become
 * typographic ones, and an example pasted from the man page would fail. */
static void put_roff(FILE *to, const char *text) {
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", to);
        const char *escape = isascii(*at) ? escapes[(int)*at] : NULL;
        if (escape)
            fputs(escape, to);
        else
            fputc(*at, to);
    }
}

static void put_request(page *self, const char *before, const char *text, const char *after) {
    fputs(before, self->to);
    put_roff(self->to, text);
    fputs(after, self->to);
    self->after_heading = false;
}

/* Word-wraps `text`, indented by `margin`. The current line already has `column` characters. */
static void fill(FILE *to, int column, int margin, const char *text) {
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > margin && column + 1 + length > WIDTH) {
            fputc('\n', to);
            column = 0;
        }
        column += fprintf(to, "%*s%.*s", column > margin ? 1 : margin - column, "", length, text);
        text += length;
        text += strspn(text, " \n");
    }
    fputc('\n', to);
}

void page_section(page *self, const char *title) {
    if (!self->roff) {
        fprintf(self->to, "\n%s:\n", title);
        return;
    }
    fputs(".SH ", self->to);
    for (; *title; title++)
        fputc(toupper((unsigned char)*title), self->to);
    fputc('\n', self->to);
    self->after_heading = true;
}

void page_subsection(page *self, const char *title) {
    if (self->roff)
        put_request(self, ".SS \"", title, "\"\n");
    else
        fprintf(self->to, "\n%s\n", title);
    self->after_heading = true;
}

void page_paragraph(page *self, const char *text) {
    if (self->roff) {
        put_request(self, self->after_heading ? "" : ".PP\n", text, "\n");
        return;
    }
    fputc('\n', self->to);
    fill(self->to, 0, 0, text);
}

void page_item(page *self, const char *term, const char *text) {
    if (self->roff) {
        put_request(self, ".TP\n\\fB", term, "\\fR\n");
        put_request(self, "", text, "\n");
        return;
    }
    int column = fprintf(self->to, "  %s", term);
    if (column + 2 > ITEM_COLUMN) {
        fputc('\n', self->to);
        column = 0;
    }
    fill(self->to, column, ITEM_COLUMN, text);
}

void page_code(page *self, const char *lines) {
    if (self->roff) {
        put_request(self, ".IP\n.EX\n", lines, "\n.EE\n");
        return;
    }
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(self->to, "  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}
