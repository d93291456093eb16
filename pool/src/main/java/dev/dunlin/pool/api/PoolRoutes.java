package dev.dunlin.pool.api;

import static dev.dunlin.pool.api.Messages.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.dunlin.console.Console;
import dev.dunlin.console.api.Authenticator;
import dev.dunlin.console.snapshot.QueryExecutor;
import dev.dunlin.engine.Engine;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.forecast.SubmissionForecast;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.pool.scheduling.Caller;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.UserTokens;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URL;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** The routes that only a pool has. */
public final class PoolRoutes implements Console.HostRoutes {

    private static final int LARGE_BODY_BYTES = 1 << 20;

    private final Home home;
    private final Pool pool;
    private final Flock flock;

    private final Supplier<String> url;

    /** A large submission takes several times its size in memory, so they are read one at a time. */
    private final Object largeBodies = new Object();

    public PoolRoutes(Home home, Pool pool, Flock flock, Supplier<String> url) {
        this.flock = flock;
        this.home = home;
        this.pool = pool;

        this.url = url;
    }

    @Override
    public URL document() {
        return requireNonNull(PoolRoutes.class.getResource("openapi.json"));
    }

    @Override
    public void add(RoutesConfig routes, QueryExecutor queries) {
        FlockRoutes.add(routes, flock);
        routes.post(
                ROOT + "forecasts", context -> reply(context, queries.withCopy(engine -> forecast(context, engine))));
        routes.post(
                ROOT + "reservations",
                context ->
                        reply(context, new Messages.Reservation(service(context).reserve((int)
                                Math.min(Integer.MAX_VALUE, number(context, "count", 1))))));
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
                context -> reply(context, service(context).tally(idsOf(body(context, Messages.Ids.class)))));
        routes.get(
                ROOT + "waits",
                context -> reply(context, new Messages.Ids(service(context).notAwaited())));
        routes.post(ROOT + "waits", context -> service(context).markAwaited(idsOf(body(context, Messages.Ids.class))));
        for (Action action : Action.values()) {
            routes.post(
                    ROOT + "jobs/" + action.name().toLowerCase(Locale.ROOT),
                    context -> reply(
                            context,
                            new Messages.Ids(service(context).act(action, body(context, ActionRequest.class)))));
        }
        routes.get(
                ROOT + "workflows/{id}",
                context ->
                        reply(context, service(context).workflow(idOf(context).submission())));
        routes.put(
                ROOT + "drain",
                context -> reply(context, new Messages.Ids(pool.drain(drainTimeOf(context), callerOf(context)))));
        routes.delete(ROOT + "drain", context -> pool.drain(null, callerOf(context)));

        routes.get(
                ROOT + "tokens",
                context -> reply(context, new Messages.Holders(administer(context, UserTokens::holders))));
        routes.put(
                ROOT + "tokens/{user}",
                context -> reply(context, administer(context, tokens -> issue(tokens, context.pathParam("user")))));
        routes.delete(ROOT + "tokens/{user}", context -> {
            if (!administer(context, tokens -> tokens.revoke(context.pathParam("user")))) {
                throw new InputException(Field.quote(context.pathParam("user")) + " has no token");
            }
        });
    }

    private SubmissionForecast forecast(Context context, Engine engine) {
        Submission submission = body(context, Submission.class);
        submission.check();
        return SubmissionForecast.of(
                pool.sized(submission, callerOf(context).user()),
                callerOf(context).user(),
                pool.unfinishedFor(submission),
                engine,
                pool.machine(),
                pool.users());
    }

    private void submit(Context context) {
        long length = context.req().getContentLengthLong();
        synchronized (length >= 0 && length < LARGE_BODY_BYTES ? new Object() : largeBodies) {
            reply(context.status(HttpStatus.CREATED), service(context).submit(body(context, Submission.class)));
        }
    }

    private void output(Context context, boolean error) {
        PoolAccess.Output output = service(context).output(idOf(context), error, number(context, "offset", 0), flock);
        context.header(Messages.OFFSET_HEADER, Long.toString(output.offset()))
                .header("X-Content-Type-Options", "nosniff")
                .contentType("application/octet-stream")
                .result(new ByteArrayInputStream(
                        output.bytes().array(), 0, output.bytes().limit()));
    }

    private IssuedToken issue(UserTokens tokens, String user) {
        if (!UnixAccounts.NAME.matcher(user).matches()) {
            throw new InputException(Field.quote(user) + " is not a user's name");
        }
        String account = pool.users().accountOf(user);
        return new IssuedToken(user, tokens.issue(user), url.get(), account);
    }

    private <T> T administer(Context context, Function<UserTokens, T> work) {
        if (!callerOf(context).administrator()) {
            throw new PoolException(PoolException.Kind.FORBIDDEN, "only the pool's administrator manages tokens");
        }
        try (Database database = Database.open(home)) {
            return work.apply(new UserTokens(database));
        }
    }

    private PoolService service(Context context) {
        return new PoolService(home, pool, callerOf(context));
    }

    private static Caller callerOf(Context context) {
        return Caller.of(Authenticator.viewerOf(context));
    }

    private static PoolAccess.Query queryOf(Context context) {
        return new PoolAccess.Query(
                context.queryParams("id").stream().map(JobId::parse).toList(),
                "true".equals(context.queryParam("finished")),
                context.queryParam("constraint"),
                context.queryParams("attribute"),
                (int) Math.min(Integer.MAX_VALUE, number(context, "limit", 100)),
                Objects.requireNonNullElse(context.queryParam("cursor"), ""),
                !"false".equals(context.queryParam("reasons")));
    }

    private static Instant drainTimeOf(Context context) {
        String by = body(context, Messages.DrainRequest.class).by();
        try {
            Instant time = by == null ? Instant.now() : Instant.parse(by);
            return Instant.ofEpochMilli(Math.max(1, time.toEpochMilli()));
        } catch (DateTimeParseException | ArithmeticException bad) {
            throw new InputException("by must be a time such as 2026-03-01T09:30:00Z");
        }
    }

    private static JobId idOf(Context context) {
        return JobId.parse(context.pathParam("id"));
    }

    private static List<JobId> idsOf(Messages.Ids selection) {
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

    static <T> T body(Context context, Class<T> type) {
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
        } catch (IOException cutOff) {
            throw new InputException("the request could not be read: " + cutOff.getMessage());
        }
    }

    static void reply(Context context, Object body) {
        context.contentType("application/json").result(PoolJson.write(body).getBytes(UTF_8));
    }
}
