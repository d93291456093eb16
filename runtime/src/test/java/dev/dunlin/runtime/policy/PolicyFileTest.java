package dev.dunlin.runtime.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dunlin.engine.policy.Policy;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyFileTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "# nothing | PACK",
                "version: 1 | PACK",
                "placement: pack | PACK",
                "placement: Spread | SPREAD",
                "{\"placement\": \"spread\"} | SPREAD"
            })
    void everyKeyIsOptional(String text, Policy.Style style) throws IOException {
        assertThat(read(text)).isEqualTo(Policy.DEFAULT.withPlacement(style));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            version: 1\\nplacment: spread | :2: unknown key "placment"; did you mean placement?
            placement: tight              | :1: placement: "tight" is not one of pack, spread
            version: 2                    | :1: version: this Dunlin reads version 1, not "2"
            a: 1\\n---\\nb: 2             | :3: a policy file holds one document, and this is a second
            """)
    void aBadPolicyIsRefusedWithItsLineAndCause(String text, String message) {
        assertThatThrownBy(() -> read(text.translateEscapes()))
                .isInstanceOf(InputException.class)
                .hasMessageEndingWith("policy.yaml" + message);
    }

    private Policy read(String text) throws IOException {
        return PolicyFile.read(Files.writeString(directory.resolve("policy.yaml"), text));
    }
}
