package dev.dunlin.console;

import dev.dunlin.runtime.input.InputException;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.RoutesConfig;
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
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;

/** A host's HTTP server. Its probes and metrics name no job or user, so they need no token. */
public final class Console implements AutoCloseable {
    /** A query may hold a long expression or many ids. */
    private static final int LARGEST_HEADER_BYTES = 1 << 18;

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Javalin server;

    /**
     * Where it listens.
     *
     * @param port zero for any that is free
     * @param tls null for plain HTTP
     */
    public record Endpoint(
            String address, int port, @Nullable SSLContext tls) {}

    public Console(Monitored host, String address, int port) {
        this(host, new Endpoint(address, port, null), routes -> {});
    }

    /**
     * @param hostRoutes adds the host's own
     * @throws InputException if it cannot listen there
     */
    public Console(Monitored host, Endpoint endpoint, Consumer<RoutesConfig> hostRoutes) {
        host.bindTo(registry);
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new ProcessorMetrics())
                .forEach(metrics -> metrics.bindTo(registry));
        server = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.jetty.addConnector((jetty, http) -> connector(jetty, http, endpoint));
            hostRoutes.accept(config.routes);
            config.routes.get("/healthz", context -> probe(context, host.isAlive()));
            config.routes.get("/readyz", context -> probe(context, host.isReady()));
            config.routes.get(
                    "/metrics",
                    context -> context.contentType("text/plain; version=0.0.4; charset=utf-8")
                            .result(registry.scrape()));
        });
        try {
            server.start();
        } catch (JavalinException failure) {
            Throwable cause = failure;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new InputException("cannot listen on " + endpoint.address() + " port " + endpoint.port() + ": "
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

    private static ServerConnector connector(Server jetty, HttpConfiguration http, Endpoint endpoint) {
        http.setRequestHeaderSize(LARGEST_HEADER_BYTES);
        SslContextFactory.Server tls = null;
        if (endpoint.tls() != null) {
            tls = new SslContextFactory.Server();
            tls.setSslContext(endpoint.tls());
            // Clients know the certificate by its fingerprint, so it need not bear the name that they use.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        ServerConnector connector = new ServerConnector(jetty, tls, new HttpConnectionFactory(http));
        connector.setHost(endpoint.address());
        connector.setPort(endpoint.port());
        return connector;
    }
}
