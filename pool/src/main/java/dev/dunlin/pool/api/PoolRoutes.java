package dev.dunlin.pool.api;

import static dev.dunlin.pool.api.Messages.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.machine.Accounts;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.Tokens;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.http.UnauthorizedResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The pool's HTTP API. It runs commands, so every request needs a token. */
public final class PoolRoutes implements Consumer<RoutesConfig> {
    private static final String CALLER = "caller";
    private static final int LARGE_BODY_BYTES = 1 << 20;

    private final Home home;
    private final Pool pool;
    private final byte[] administratorToken;
    private final Supplier<String> url;
    private final Consumer<String> log;
    /** A large submission takes several times its size in memory, so they are read one at a time. */
    private final Object largeBodies = new Object();

    public PoolRoutes(Home home, Pool pool, String administratorToken, Supplier<String> url, Consumer<String> log) {
        this.home = home;
        this.pool = pool;
        this.administratorToken = administratorToken.getBytes(UTF_8);
        this.url = url;
        this.log = log;
    }

    @Override
    public void accept(RoutesConfig routes) {
        routes.before(ROOT + "*", context -> context.attribute(CALLER, authenticate(context)));
        routes.post(
                ROOT + "reservations",
                context ->
                        reply(context, new Messages.Reservation(service(context).reserve())));
        routes.post(ROOT + "submissions", this::submit);
        routes.get(
                ROOT + "submissions/{id}/changes",
                context -> reply(
                        context, service(context).changes(idOf(context).submission(), number(context, "version", 0))));
        routes.get(ROOT + "jobs", context -> reply(context, service(context).jobs(queryOf(context))));
        routes.get(ROOT + "jobs/{id}/stdout", context -> output(context, false));
        routes.get(ROOT + "jobs/{id}/stderr", context -> output(context, true));
        routes.delete(ROOT + "jobs/{id}/output", context -> service(context).discardOutput(idOf(context)));
        routes.post(
                ROOT + "tallies",
                context -> reply(context, service(context).tally(idsOf(body(context, Messages.Selection.class)))));
        routes.get(
                ROOT + "waits",
                context -> reply(context, new Messages.Ids(service(context).notAwaited())));
        routes.post(
                ROOT + "waits",
                context -> service(context).markAwaited(idsOf(body(context, Messages.Selection.class))));
        for (Action action : Action.values()) {
            routes.post(ROOT + "jobs/" + action.name().toLowerCase(Locale.ROOT), context -> {
                Messages.Selection selection = body(context, Messages.Selection.class);
                String queue = Objects.requireNonNullElse(selection.queue(), "");
                reply(
                        context,
                        new Messages.Ids(
                                service(context).act(action, selection.all() ? null : idsOf(selection), queue)));
            });
        }
        routes.get(
                ROOT + "nodes",
                context -> reply(context, new Messages.Nodes(service(context).nodes())));
        routes.get(
                ROOT + "queues",
                context -> reply(context, new Messages.Queues(service(context).queues())));
        routes.get(
                ROOT + "tokens", context -> reply(context, new Messages.Holders(administer(context, Tokens::holders))));
        routes.put(
                ROOT + "tokens/{user}",
                context -> reply(context, administer(context, tokens -> issue(tokens, context.pathParam("user")))));
        routes.delete(ROOT + "tokens/{user}", context -> {
            if (!administer(context, tokens -> tokens.revoke(context.pathParam("user")))) {
                throw new InputException(Field.quote(context.pathParam("user")) + " has no token");
            }
        });
        routes.exception(
                HttpResponseException.class,
                (refusal, context) -> problem(context, HttpStatus.forStatus(refusal.getStatus()), refusal));
        routes.exception(Exception.class, (failure, context) -> problem(context, statusOf(failure), failure));
    }

    private Caller authenticate(Context context) {
        String header = Objects.requireNonNullElse(context.header("Authorization"), "");
        if (header.regionMatches(true, 0, "Bearer ", 0, 7)) {
            String token = header.substring(7).strip();
            if (MessageDigest.isEqual(administratorToken, token.getBytes(UTF_8))) {
                return new Caller(pool.users().administrator(), true);
            }
            try (Database database = Database.open(home)) {
                Optional<String> user = new Tokens(database).userOf(token);
                if (user.isPresent()) {
                    return new Caller(user.get(), false);
                }
            }
        }
        context.header("WWW-Authenticate", "Bearer");
        throw new UnauthorizedResponse("the token is missing, wrong or revoked");
    }

    private void submit(Context context) throws IOException {
        long length = context.req().getContentLengthLong();
        synchronized (length >= 0 && length < LARGE_BODY_BYTES ? new Object() : largeBodies) {
            reply(context.status(HttpStatus.CREATED), service(context).submit(body(context, Submission.class)));
        }
    }

    private void output(Context context, boolean error) {
        PoolAccess.Output output = service(context).output(idOf(context), error, number(context, "offset", 0));
        context.header(Messages.OFFSET_HEADER, Long.toString(output.offset()))
                .header("X-Content-Type-Options", "nosniff")
                .contentType("application/octet-stream")
                .result(new ByteArrayInputStream(
                        output.bytes().array(), 0, output.bytes().limit()));
    }

    private IssuedToken issue(Tokens tokens, String user) {
        if (!Accounts.NAME.matcher(user).matches()) {
            throw new InputException(Field.quote(user) + " is not a user's name");
        }
        String account = pool.users().accountOf(user);
        return new IssuedToken(user, tokens.issue(user), url.get(), account);
    }

    private <T> T administer(Context context, Function<Tokens, T> work) {
        if (!callerOf(context).administrator()) {
            throw new PoolException(PoolException.Kind.FORBIDDEN, "only the pool's administrator manages tokens");
        }
        try (Database database = Database.open(home)) {
            return work.apply(new Tokens(database));
        }
    }

    private PoolService service(Context context) {
        return new PoolService(home, pool, callerOf(context));
    }

    private static Caller callerOf(Context context) {
        return requireNonNull(context.attribute(CALLER));
    }

    private static PoolAccess.Query queryOf(Context context) {
        return new PoolAccess.Query(
                context.queryParams("id").stream().map(JobId::parse).toList(),
                "true".equals(context.queryParam("finished")),
                context.queryParam("constraint"),
                context.queryParams("attribute"),
                (int) Math.min(Integer.MAX_VALUE, number(context, "limit", 100)),
                Objects.requireNonNullElse(context.queryParam("cursor"), ""));
    }

    private static JobId idOf(Context context) {
        return JobId.parse(context.pathParam("id"));
    }

    private static List<JobId> idsOf(Messages.Selection selection) {
        List<JobId> ids = selection.ids();
        if (ids == null || !ids.stream().allMatch(Objects::nonNull)) {
            throw new InputException("ids must be a list of jobs");
        }
        return ids;
    }

    private static long number(Context context, String name, long otherwise) {
        String text = context.queryParam(name);
        if (text != null && !text.matches("\\d{1,18}")) {
            throw new InputException(name + " must be a number");
        }
        return text == null ? otherwise : Long.parseLong(text);
    }

    private static <T> T body(Context context, Class<T> type) throws IOException {
        long length = context.req().getContentLengthLong();
        if (length < 0 || length > Submission.LARGEST_BYTES) {
            throw new InputException(
                    "a request needs a Content-Length, of at most " + (Submission.LARGEST_BYTES >> 20) + " MiB");
        }
        try {
            return Optional.ofNullable(PoolJson.MAPPER.readValue(context.req().getInputStream(), type))
                    .orElseThrow(() -> new InputException("the request is null"));
        } catch (JsonProcessingException malformed) {
            throw new InputException("the request is malformed: " + malformed.getOriginalMessage());
        }
    }

    private static void reply(Context context, Object body) {
        context.contentType("application/json").result(PoolJson.write(body).getBytes(UTF_8));
    }

    private static HttpStatus statusOf(Exception failure) {
        if (failure instanceof PoolException known) {
            return switch (known.kind()) {
                case FORBIDDEN -> HttpStatus.FORBIDDEN;
                case UNREACHABLE -> HttpStatus.SERVICE_UNAVAILABLE;
                case FAILED -> HttpStatus.CONFLICT;
            };
        }
        return failure instanceof InputException ? HttpStatus.BAD_REQUEST : HttpStatus.INTERNAL_SERVER_ERROR;
    }

    private void problem(Context context, HttpStatus status, Exception failure) {
        if (status == HttpStatus.INTERNAL_SERVER_ERROR) {
            log.accept(context.method() + " " + context.path() + " failed: " + failure);
        }
        reply(
                context.status(status),
                new Messages.Problem(
                        status.getCode(),
                        status.getMessage(),
                        Objects.requireNonNullElse(failure.getMessage(), failure.toString())));
        context.contentType("application/problem+json");
    }
}
