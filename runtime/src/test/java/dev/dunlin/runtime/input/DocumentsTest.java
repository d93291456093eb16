package dev.dunlin.runtime.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "name: é\nlist: [1, 2]\n",
                "\uFEFF---\r\n# a comment\r\n\r\nname: \"é\"\r\nlist:\r\n- 1\r\n- 2\r\n---\r\n",
                "{name: é, list: [1, 2]}",
                "\uFEFF\r\n{\r\n\t\"name\": \"é\",\r\n\t\"list\": [1, 2]\r\n}\r\n"
            })
    void readsTheSameDocumentHoweverItWasSaved(String text) {
        assertThat(read(text)).singleElement().satisfies(document -> {
            assertThat(document.get("name").text()).isEqualTo("é");
            assertThat(document.get("list").list(Field::text)).containsExactly("1", "2");
        });
    }

    @Test
    void readsWhatPowerShellRedirects() {
        assertThat(read("\uFEFF{\"name\": \"é\"}".getBytes(StandardCharsets.UTF_16LE))
                        .get(0)
                        .get("name")
                        .text())
                .isEqualTo("é");
    }

    @Test
    void jsonMayBeFollowedByJsonOrYamlAndLinesKeepCounting() {
        assertThat(read("{\"a\":\n1}\n{\"a\": 2}\n---\n{\"a\": 3}\n---\na: 4"))
                .map(document ->
                        document.get("a").text() + "@" + document.get("a").location())
                .containsExactly("1@file:2", "2@file:3", "3@file:5", "4@file:7");
    }

    @Test
    void scalarsKeepTheirText() {
        assertThat(read("{a: 010, b: no, c: 1.10, d: 2024-01-01}").get(0).textByKey())
                .isEqualTo(Map.of("a", "010", "b", "no", "c", "1.10", "d", "2024-01-01"));
    }

    @Test
    void aliasesAreResolvedAndOwnKeysBeatMergedOnes() {
        Field document = read("base: &base {cpu: &two 2, memory: 1Gi}\nown: {memory: 4Gi, <<: *base, gpu: *two}")
                .get(0);

        assertThat(document.get("own").textByKey()).isEqualTo(Map.of("cpu", "2", "memory", "4Gi", "gpu", "2"));
    }

    @Test
    void itemsAreHandedOverBeforeTheirDocumentEnds() {
        List<String> seen = new ArrayList<>();

        Documents.read(
                new ByteArrayInputStream("{\"items\": [\"a\", \"b\"]}".getBytes(UTF_8)),
                "file",
                item -> item.text().equals("a") && seen.add("item a"),
                document -> seen.add("left " + document.get("items").list(Field::text)));

        assertThat(seen).containsExactly("item a", "left [b]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a: 1\\n\\tb: 2          | file:2: bad YAML: found character '\\t(TAB)'
            a: [1, 2\\nb: 3         | file:2: bad YAML: expected ',' or ']'
            kind: A\\nkind: B       | file:2: the key "kind" is already on line 1; is a --- line missing
            a: *missing             | file:1: the alias *missing has no anchor
            a: &loop [*loop]        | file:1: the alias *loop has no anchor
            a: {{ .Values.name }}   | file:1: a key must be text; is this a template
            {"a": 1,\\n"b": [       | file:2: bad JSON: the text ends in the middle of a value
            {"a": 1,}               | file:1: bad JSON: Unexpected character
            """)
    void malformedTextIsRefusedWithItsLine(String text, String message) {
        assertThatThrownBy(() -> read(text.translateEscapes()))
                .isInstanceOf(InputException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void inputPastALimitIsRefused() {
        String laughs = IntStream.rangeClosed(1, 30)
                .mapToObj(level -> "a" + level + ": &a" + level + " [" + ("*a" + (level - 1) + ",").repeat(9) + "]\n")
                .collect(Collectors.joining("", "a0: &a0 x\n", ""));

        assertThatThrownBy(() -> read(laughs)).hasMessageContaining("aliases repeat the text more than the limit");
        assertThatThrownBy(() -> read("[".repeat(100_000))).hasMessageContaining("nested deeper than the limit");
        assertThatThrownBy(() -> read("{\"a\":".repeat(100_000))).hasMessageContaining("nested deeper than the limit");
        assertThatThrownBy(() -> read("a: " + "x".repeat(3 << 20))).hasMessageContaining("longer than the limit");
        assertThatThrownBy(() -> read(new byte[] {'a', ':', ' ', (byte) 0xE9, '\n'}))
                .hasMessage("file: this is not UTF-8 text");
    }

    @Test
    void aFieldOfTheWrongTypeOrCaseIsNamedWithItsPath() {
        Field pod =
                read("spec:\n  ports:\n  - port: many\n  NodeName: a").get(0).describing("Pod a");

        assertThatThrownBy(() ->
                        pod.get("spec").get("ports").items().get(0).get("port").integerOr(0, 0, 9))
                .hasMessage("file:3: Pod a: spec.ports[0].port: \"many\" is not a whole number from 0 to 9");
        assertThatThrownBy(() -> pod.get("spec").get("ports").text())
                .hasMessageEndingWith("expected a single value, found a list");
        assertThatThrownBy(() -> pod.get("spec").get("nodeName"))
                .hasMessage("file:4: Pod a: spec: unknown key \"NodeName\"; did you mean nodeName?");
    }

    private static List<Field> read(String text) {
        return read(text.getBytes(UTF_8));
    }

    private static List<Field> read(byte[] bytes) {
        List<Field> documents = new ArrayList<>();
        Documents.read(new ByteArrayInputStream(bytes), "file", item -> false, documents::add);
        return documents;
    }
}
