package dev.dunlin.runtime.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            90m       | PT1H30M
            1h30m     | PT1H30M
            1H 30M    | PT1H30M
            1.5h      | PT1H30M
            1h30m0s   | PT1H30M
            ' 45 s '  | PT45S
            2d        | PT48H
            500MS     | PT0.5S
            1m500ms   | PT1M0.5S
            0.0001s   | PT0.001S
            0         | PT0S
            36500d    | P36500D
            """)
    void readsNumbersWithUnits(String text, Duration span) {
        assertThat(Durations.parse(text)).isEqualTo(span);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            90                      | "90" has no unit; write 90s, 90m or 90h
            1h30                    | is not a duration
            1:30                    | is not a duration
            1,5h                    | is not a duration
            3months                 | is not a duration
            ''                      | is not a duration
            -5m                     | "-5m" is negative
            36500d1ms               | is longer than the limit of 36500d
            99999999999999999999d   | is longer than the limit of 36500d
            """)
    void refusesTheRestWithAdvice(String text, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Durations.parse(text))
                .withMessageContaining(message);
    }
}
