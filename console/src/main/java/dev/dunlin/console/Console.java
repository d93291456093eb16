package dev.dunlin.console;

import dev.dunlin.runtime.input.InputException;
import io.javalin.Javalin;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import io.javalin.util.JavalinException;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Objects;

/** A host's HTTP server. Its probes and metrics name no job or user, so they need no token. */
public final class Console implements AutoCloseable {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Javalin server;

    /**
     * @param port zero for any that is free
     * @throws InputException if it cannot listen there
     */
    public Console(Monitored host, String address, int port) {
        host.bindTo(registry);
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new ProcessorMetrics())
                .forEach(metrics -> metrics.bindTo(registry));
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.routes.get("/healthz", context -> probe(context, host.isAlive()));
            config.routes.get("/readyz", context -> probe(context, host.isReady()));
            config.routes.get(
                    "/metrics",
                    context -> context.contentType("text/plain; version=0.0.4; charset=utf-8")
                            .result(registry.scrape()));
        });
        try {
            server.start(address, port);
        } catch (JavalinException failure) {
            Throwable cause = failure;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new InputException("cannot listen on " + address + " port " + port + ": "
                    + Objects.requireNonNullElse(cause.getMessage(), "no such address"));
        }
    }

    public int port() {
        return server.port();
    }

    @Override
    public void close() {
        server.stop();
        registry.close();
    }

    private static void probe(Context context, boolean well) {
        context.status(well ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE).result(well ? "ok\n" : "not ok\n");
    }
}
