/* Text, lists, CPU sets and the hash table. */
#include "lib/cpuset.h"
#include "lib/intern.h"
#include "lib/status.h"
#include "lib/strlist.h"
#include "lib/text.h"
#include "tests/unit/check.h"

static void check_words(const char *text, const char *expected)
{
    AUTO(strlist_free) struct strlist words = {0};
    AUTO(strlist_free) struct strlist again = {0};
    CHECK(strlist_add_words(&words, text));
    AUTO_FREE char *joined = strlist_join(&words, "|");
    CHECK_TEXT(joined, expected);

    AUTO_FREE char *quoted = strlist_join_quoted(&words);
    CHECK(strlist_add_words(&again, quoted));
    AUTO_FREE char *rejoined = strlist_join(&again, "|");
    CHECK_TEXT(rejoined, expected);
}

static void test_lists(void)
{
    check_words(" -e  'a b' \"c \\\" \\d\" e\\ f ''", "-e|a b|c \" \\d|e f|");
    check_words("$HOME `id` * \"it's\" a\\\nb", "$HOME|`id`|*|it's|ab");
    AUTO(strlist_free) struct strlist list = {0};
    CHECK(!strlist_add_words(&list, "'open"));
    strlist_add_items(&list, " a, b,,a cpu/event=1,umask=2/u,msr/tsc/,c");
    AUTO_FREE char *joined = strlist_join(&list, "|");
    CHECK_TEXT(joined, "a|b|cpu/event=1,umask=2/u|msr/tsc/|c");
}

static void test_numbers(void)
{
    uint64_t bytes;
    double number;
    CHECK(text_to_size("256M", &bytes) && bytes == 268435456);
    CHECK(text_to_size("1.5 GiB", &bytes) && bytes == 1610612736);
    CHECK(text_to_size("0", &bytes) && bytes == 0);
    CHECK(!text_to_size("-1", &bytes) && !text_to_size("1X", &bytes));
    CHECK(!text_to_size("1e30", &bytes) && !text_to_uint("-1", &bytes));
    CHECK(text_to_mhz("2.1GHz", &number) && number == 2100);
    CHECK(text_to_mhz("2100mhz", &number) && number == 2100);
    CHECK(!text_to_mhz("2.1", &number) && !text_to_mhz("2100000", &number));
    CHECK(!text_to_double("nan", &number) && !text_to_double("0x10", &number));
    CHECK(!text_to_double("", &number) && !text_to_double("1,5", &number));
}

static void test_printable(void)
{
    const char hostile[] = "a\xff\n\xc3\xa9\xc0\x80\xed\xa0\x80\xf0\x9f\x94\xa5\xe2\x82";
    AUTO_FREE char *printable = text_printable(hostile);
    CHECK_TEXT(printable, "a\\xff\\x0a\xc3\xa9\\xc0\\x80\\xed\\xa0\\x80\xf0\x9f\x94\xa5\\xe2\\x82");
}

static void test_cpusets(void)
{
    struct cpuset set;
    CHECK(cpuset_parse(&set, " 64, 2,4 - 7,63,2,8191\n") && cpuset_count(&set) == 8);
    AUTO_FREE char *list = cpuset_format(&set);
    CHECK_TEXT(list, "2,4-7,63-64,8191");
    CHECK(cpuset_parse_mask(&set, "1,00000000,00000005\n"));
    AUTO_FREE char *from_mask = cpuset_format(&set);
    CHECK_TEXT(from_mask, "0,2,64");
    const char *bad[] = {"8192", "3-1", "1-", "-1", "a", "1x", "99999999999999999999"};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        CHECK(!cpuset_parse(&set, bad[i]));
}

static void test_intern(void)
{
    AUTO(intern_free) struct intern table = {0};
    CHECK(intern_find(&table, "", 0) == INTERN_NONE);
    const char *first = intern_bytes(&table, intern_add_text(&table, ""));
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t key = 1; key < 300000; key++)
            CHECK(intern_add(&table, &key, sizeof(key)) == key);
    CHECK(intern_count(&table) == 300000 && intern_bytes(&table, 0) == first);
    CHECK(intern_find(&table, "absent", 6) == INTERN_NONE);
}

int main(void)
{
    test_lists();
    test_numbers();
    test_printable();
    test_cpusets();
    test_intern();
    CHECK(status_worse(STATUS_PARTIAL, STATUS_FAILED) == STATUS_FAILED);
    CHECK(status_worse(STATUS_FAILED, STATUS_PARTIAL) == STATUS_FAILED);
    CHECK(status_worse(STATUS_PARTIAL, STATUS_OK) == STATUS_PARTIAL);
    return check_status();
}
