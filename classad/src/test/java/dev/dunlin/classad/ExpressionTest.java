package dev.dunlin.classad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(60)
class ExpressionTest {
    private static final List<String> ATOMS = List.of(
            "0",
            "1",
            "-7",
            "2.5",
            "1e300",
            "true",
            "undefined",
            "error",
            "\"a\"",
            "\"a,\\\"b\\c\"",
            "\"(a|b)*\"",
            "x",
            "MY.y",
            "TARGET.x",
            "'odd name'",
            "{}",
            "MY");
    private static final List<String> FUNCTIONS = List.of(
            "eval int real round pow quantize interval size sum max member anyCompare countMatches strcat substr join split versioncmp regexp replaceAll regexpMember stringListSum stringListMember unparse ifThenElse"
                    .split(" "));
    private static final ClassAd MY = new ClassAd().put("x", 3).put("y", Expression.parse("{x, z}"));
    private static final ClassAd TARGET = new ClassAd().put("x", "text").put("z", Expression.parse("[a = TARGET.x]"));

    /** Each was checked against HTCondor 25.7.2. */
    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '`', textBlock = """
            countMatches(z > 0, {[z = 1], [z = 0], 3})     -> 1
            allCompare("<", {1, 2}, 3)                     -> true
            join(",", "a", undefined, 2)                   -> "a,2"
            versioncmp("1.010", "1.09")                    -> -8
            versionLT("1.9", "1.10")                       -> true
            regexp("^[[:alpha:]]+{$", "ab{")               -> true
            regexps("(?P<a_b>a)", "baba", "<\\1>", "fg")   -> "b<a>b<a>"
            stringList_regexpMember("^B", "a;bc", ";", "i") -> true
            stringListAvg("2,4")                           -> 3
            string({1 + 2, a =?= 2.5})                     -> "{ 1 + 2,a is 2.500000000000000E+00 }"
            [x = 1 + y; z = unparse(x)].z                  -> "1 + y"
            {[k = 1], [k = 2]}.k                           -> { 1,2 }
            1 + undefined ? : 2                            -> 2
            size("é")                                      -> 2
            random(1) + (time() - CurrentTime)             -> 0
            """)
    void whatTheOracleDoesNotShow(String source, String value) {
        assertThat(Expression.parse(source).evaluate(new ClassAd()).source()).isEqualTo(value);
    }

    @Test
    void aReprintedExpressionIsTheSameExpression() {
        for (int seed = 0; seed < 3_000; seed++) {
            Expression parsed = Expression.parse(expression(new Random(seed), 4));
            Expression again = Expression.parse(parsed.source());

            assertThat(again).as("seed %d", seed).isEqualTo(parsed);
            assertThat(again.evaluate(MY, TARGET)).as("seed %d", seed).isEqualTo(parsed.evaluate(MY, TARGET));
        }
    }

    @Test
    void damagedTextIsEvaluatedOrIsASyntaxError() {
        int refused = 0;
        for (int seed = 0; seed < 5_000; seed++) {
            Random random = new Random(seed);
            StringBuilder source = new StringBuilder(expression(random, 3));
            source.setCharAt(random.nextInt(source.length()), "\"'\\()[]{}.,;?:-/*e0 é\0".charAt(random.nextInt(22)));
            try {
                Expression.parse(source.toString()).evaluate(MY, TARGET);
            } catch (ClassAdException bad) {
                assertThat(bad).as("seed %d", seed).hasMessageContaining("at character");
                refused++;
            }
        }
        assertThat(refused).isBetween(1_000, 4_900);
    }

    @Test
    void aLongChainIsNoNesting() {
        String hosts = IntStream.range(0, 20_000)
                .mapToObj(host -> "x == " + (20_002 - host))
                .collect(Collectors.joining(" || "));

        assertThat(Expression.parse(hosts).evaluate(MY).isTrue()).isTrue();
    }

    static Stream<String> excesses() {
        IntFunction<String> doubling = operator -> IntStream.range(0, 60)
                .mapToObj(step ->
                        "a" + step + " = " + (operator == 0 ? "a%d + a%<d" : "strcat(a%d, a%<d)").formatted(step + 1))
                .collect(Collectors.joining("; ", "[", "; a60 = 1].a0"));
        return Stream.of(
                "(".repeat(100_000),
                "-".repeat(100_000) + "x",
                "x" + ".y".repeat(100_000),
                "1 + ".repeat(300_000) + "1",
                doubling.apply(0),
                doubling.apply(1),
                IntStream.range(0, 5_000)
                        .mapToObj(step -> "a" + step + " = a" + (step + 1))
                        .collect(Collectors.joining("; ", "[", "].a0")),
                "regexp(\"(.*a){20}$\", \"" + "a".repeat(60) + "!\")",
                "regexp(\"((((){999}){999}){999}){999}x\", \"y\")",
                "regexp(\"(a|b)*c\", \"" + "ab".repeat(100_000) + "\")",
                "replaceAll(\".\", \"" + "a".repeat(50_000) + "\", \"" + "b".repeat(50_000) + "\")");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("excesses")
    void pastALimitItIsRefusedAndTheLimitIsNamed(String source) {
        assertThatThrownBy(() -> Expression.parse(source).evaluate(MY))
                .isInstanceOfSatisfying(
                        ClassAdException.class,
                        refusal -> assertThat(refusal.isSyntax()).isFalse())
                .hasMessageMatching(".*(at most \\d+|too many).*");
    }

    private static String expression(Random random, int depth) {
        Supplier<String> part = () -> expression(random, depth - 1);
        Supplier<String> parts =
                () -> Stream.generate(part).limit(random.nextInt(4)).collect(Collectors.joining(", "));
        Operator operator = List.of(Operator.values()).get(random.nextInt(Operator.values().length));
        return switch (depth == 0 ? 0 : random.nextInt(9)) {
            case 0 -> ATOMS.get(random.nextInt(ATOMS.size()));
            case 1, 2 ->
                part.get() + " " + operator.symbol
                        + (operator == Operator.OR_ELSE ? " (" + part.get() + ")" : " " + part.get());
            case 3 -> "-+!~".charAt(random.nextInt(4)) + "(" + part.get() + ")";
            case 4 -> part.get() + " ? " + part.get() + " : " + part.get();
            case 5 -> "{" + parts.get() + "}" + (random.nextBoolean() ? "[" + part.get() + "]" : "");
            case 6 -> "[x = " + part.get() + "; b = " + part.get() + "].b";
            default -> FUNCTIONS.get(random.nextInt(FUNCTIONS.size())) + "(" + parts.get() + ")";
        };
    }
}
