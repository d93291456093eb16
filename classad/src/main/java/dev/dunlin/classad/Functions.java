package dev.dunlin.classad;

import static dev.dunlin.classad.Value.Special.ERROR;
import static dev.dunlin.classad.Value.Special.UNDEFINED;

import dev.dunlin.classad.Value.Bool;
import dev.dunlin.classad.Value.Int;
import dev.dunlin.classad.Value.Real;
import dev.dunlin.classad.Value.Text;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The built-in functions by name. An unknown name, or a wrong number of arguments, is an error. */
final class Functions {
    private record Definition(int fewest, int most, Function<Arguments, Value> body) {}

    private static final int ANY = Integer.MAX_VALUE;

    private Functions() {}

    static Value call(String name, Arguments arguments) {
        Definition function = find(Texts.lower(name));
        return function == null || arguments.count() < function.fewest() || arguments.count() > function.most()
                ? ERROR
                : function.body().apply(arguments);
    }

    /** A switch links only the lambdas that are used, which a command that runs for a moment notices. */
    private static @Nullable Definition find(String name) {
        return switch (name) {
            case "isundefined" -> one(value -> new Bool(value == UNDEFINED));
            case "iserror" -> one(value -> new Bool(value == ERROR));
            case "isboolean" -> is(Bool.class);
            case "isinteger" -> is(Int.class);
            case "isreal" -> is(Real.class);
            case "isstring" -> is(Text.class);
            case "islist" -> is(OpenList.class);
            case "isclassad" -> is(Scope.class);
            case "ifthenelse" -> new Definition(3, 3, Functions::ifThenElse);
            case "eval" -> new Definition(1, 1, Functions::eval);
            case "unparse" -> new Definition(1, 1, Functions::unparse);
            case "debug" -> one(value -> value);
            case "time" -> new Definition(0, 0, call -> new Int(call.evaluation.epochSecond));

            case "bool" -> one(Numbers::bool);
            case "int" -> one(value -> value == UNDEFINED ? value : Numbers.whole(value, number -> number));
            case "real" -> one(value -> value == UNDEFINED ? value : Numbers.real(value));
            case "floor" -> one(value -> Numbers.whole(value, Math::floor));
            case "ceiling", "ceil" -> one(value -> Numbers.whole(value, Math::ceil));
            case "round" -> one(value -> Numbers.whole(value, Math::rint));
            case "interval" -> one(Numbers::interval);
            case "pow" -> new Definition(2, 2, call -> Numbers.pow(call.get(0), call.get(1)));
            case "quantize" -> new Definition(2, 2, Numbers::quantize);
            case "random" -> new Definition(0, 1, Numbers::random);

            case "size" -> one(Lists::size);
            case "sum", "avg", "min", "max" -> new Definition(1, 1, call -> Lists.summary(name, call));
            case "member" -> new Definition(2, 2, call -> Lists.member(Operator.EQUAL, call));
            case "identicalmember" -> new Definition(2, 2, call -> Lists.member(Operator.IS, call));
            case "anycompare", "allcompare" ->
                new Definition(3, 3, call -> Lists.compare(name.startsWith("any"), call));
            case "countmatches", "evalineachcontext" ->
                new Definition(2, 2, call -> Lists.inEachAd(name.startsWith("count"), call));

            case "string" -> new Definition(1, 1, Texts::concatenate);
            case "strcat" -> new Definition(0, ANY, Texts::concatenate);
            case "tolower" -> onTexts(1, call -> new Text(Texts.lower(call.text(0))));
            case "toupper" -> onTexts(1, call -> new Text(Texts.upper(call.text(0))));
            case "strcmp" -> onTexts(2, call -> Texts.order(call.text(0), call.text(1)));
            case "stricmp" -> onTexts(2, call -> Texts.order(Texts.lower(call.text(0)), Texts.lower(call.text(1))));
            case "substr" -> new Definition(2, 3, Texts::substring);
            case "join" -> new Definition(0, ANY, Texts::join);
            case "split" -> new Definition(1, 2, Texts::split);
            case "splitusername", "splitslotname" ->
                new Definition(1, 1, call -> Texts.splitName(name.contains("user"), call));

            case "versioncmp" -> onTexts(2, call -> new Int(Texts.compareVersions(call.text(0), call.text(1))));
            case "versioneq" -> versions(Operator.EQUAL);
            case "versionge" -> versions(Operator.AT_LEAST);
            case "versiongt" -> versions(Operator.GREATER);
            case "versionle" -> versions(Operator.AT_MOST);
            case "versionlt" -> versions(Operator.LESS);
            case "version_in_range" -> new Definition(3, 3, Texts::versionInRange);

            case "regexp" -> new Definition(2, 3, Regexps::matches);
            case "regexpmember" -> new Definition(2, 3, Regexps::member);
            case "regexps" -> new Definition(3, 4, call -> Regexps.substitute("", call));
            case "replace" -> new Definition(3, 4, call -> Regexps.substitute("f", call));
            case "replaceall" -> new Definition(3, 4, call -> Regexps.substitute("fg", call));

            case "stringlistsize" -> new Definition(1, 2, StringLists::size);
            case "stringlistsum", "stringlistavg", "stringlistmin", "stringlistmax" ->
                new Definition(1, 2, call -> StringLists.summary(name.substring("stringlist".length()), call));
            case "stringlistmember", "stringlistimember", "stringlistsubsetmatch", "stringlistisubsetmatch" ->
                new Definition(
                        2,
                        3,
                        call -> StringLists.within(name.contains("subset"), name.startsWith("stringlisti"), call));
            case "stringlistsintersect" -> new Definition(2, 3, StringLists::intersect);
            case "stringlist_regexpmember" -> new Definition(2, 4, StringLists::regexpMember);
            default -> null;
        };
    }

    private static Definition one(UnaryOperator<Value> body) {
        return new Definition(1, 1, call -> body.apply(call.get(0)));
    }

    private static Definition is(Class<? extends Value> type) {
        return one(value -> new Bool(type.isInstance(value)));
    }

    /** Takes any arguments as strings. */
    private static Definition onTexts(int count, Function<Arguments, Value> body) {
        return new Definition(
                count,
                count,
                call -> call.include(UNDEFINED) ? UNDEFINED : call.include(ERROR) ? ERROR : body.apply(call));
    }

    private static Definition versions(Operator operator) {
        return onTexts(2, call -> new Bool(operator.holdsFor(Texts.compareVersions(call.text(0), call.text(1)))));
    }

    private static Value ifThenElse(Arguments call) {
        Value condition = call.get(0);
        return condition.isNumeric()
                ? call.get(condition.isTrue() ? 1 : 2)
                : condition == UNDEFINED ? UNDEFINED : ERROR;
    }

    private static Value eval(Arguments call) {
        if (call.get(0) instanceof Value.Special) {
            return ERROR;
        }
        String source = call.text(0);
        call.evaluation.spend(20L * source.length());
        try {
            return call.evaluation.value(Expression.parse(source), call.scope);
        } catch (ClassAdException failure) {
            if (failure.isSyntax()) {
                return ERROR;
            }
            throw failure;
        }
    }

    private static Value unparse(Arguments call) {
        Expression argument = call.expressions.get(0);
        if (!(argument instanceof Expression.Name name)) {
            return argument instanceof Expression.Selection ? new Text("") : ERROR;
        }
        Expression found = call.scope.ad().get(name.name());
        return new Text(found == null ? "" : Printer.print(found, Printer.Style.FUNCTION));
    }
}
