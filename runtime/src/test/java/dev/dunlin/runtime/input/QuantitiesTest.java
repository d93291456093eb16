package dev.dunlin.runtime.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({
        "cpu, 2, 2000",
        "cpu, 0.1, 100",
        "cpu, .5, 500",
        "cpu, 250m, 250",
        "cpu, 1500e-3, 1500",
        "cpu, 100u, 1",
        "cpu, +1., 1000",
        "memory, 1.5Gi, 1610612736",
        "memory, 2G, 2000000000",
        "memory, 1k, 1000",
        "memory, 1E3, 1000",
        "memory, 1E, 1000000000000000000",
        "memory, 100m, 1",
        "memory, 1e999, 9223372036854775806",
        "memory, 1e-999, 1"
    })
    void readsKubernetesNotation(String resource, String text, long units) {
        assertThat(Quantities.toUnits(resource, Quantities.parse(text))).isEqualTo(units);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "4GB | did you mean 4Gi?",
                "512mi | did you mean 512Mi?",
                "2 Gi | did you mean 2Gi?",
                "1,5 | write it like",
                "lots | write it like",
                "1e9999999 | write it like",
                "-1 | is negative"
            })
    void refusesTheRestWithAdvice(String text, String advice) {
        assertThatThrownBy(() -> Quantities.parse(text))
                .hasMessageContaining(text)
                .hasMessageContaining(advice);
    }
}
