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
