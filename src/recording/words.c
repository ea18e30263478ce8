#include "recording/words.h"

#include <string.h>

char *plait_cut_word(char **rest, const char *separators) {
    char *word = *rest;
    if (!word)
        return NULL;
    char *end = word + strcspn(word, separators);
    *rest = *end ? end + 1 : NULL;
    while (end > word && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return word + strspn(word, " \t");
}

size_t plait_span_unquoted(const char *text, const char *separators) {
    const char *at = text;
    for (; *at && !strchr(separators, *at); at++) {
        const char *closing = *at == '"' ? strchr(at + 1, '"') : NULL;
        at = closing ? closing : at;
    }
    return (size_t)(at - text);
}

char *plait_cut_item(char **rest) {
    char *item = *rest, *end = item + plait_span_unquoted(item, ",");
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return item;
}

char *plait_unquote(char *item) {
    char *last = strrchr(item, '"');
    if (*item != '"' || last == item || last[1] != '\0')
        return NULL;
    *last = '\0';
    return item + 1;
}
