package dev.dunlin.simulator.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.simulator.runs.Comparison;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** A comparison as one page that loads nothing and runs no script. Its size does not grow with the trace's. */
public final class HtmlReport {
    private HtmlReport() {}

    public static String of(Comparison comparison) {
        Summary summary = Summary.of(comparison);
        // A page gets passed around, and the folders of whoever made it are of no use to its readers.
        String traces = comparison.workload().origin().traces().stream()
                .map(trace -> String.valueOf(Path.of(trace).getFileName()))
                .collect(Collectors.joining(", "));
        Markup page = new Markup();
        page.add("""
                <!DOCTYPE html>
                <html lang='en'><head><meta charset='utf-8'>
                <meta name='viewport' content='width=device-width, initial-scale=1'>
                <meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'">
                <title>%s: a Dunlin simulation</title>""", traces);
        page.addStyleSheet(styleSheet());
        page.add("</head><body><main><p>Dunlin simulation</p><h1>%s</h1>", traces);
        page.add("<p class='lead'>%s</p><p>%s</p>", summary.headline(), String.join(" ", summary.notes()));
        addTable(summary, page);
        if (comparison instanceof Comparison.Timed timed) {
            new TimedCharts(timed.runs(), page).draw();
        } else if (comparison instanceof Comparison.Fill fill) {
            new FillCharts(fill.workload(), fill.runs(), page).draw();
        }
        page.add("</main></body></html>");
        return page.toString();
    }

    private static void addTable(Summary summary, Markup page) {
        page.add("<section><h2>Policies compared</h2><div class='wide'><table><thead><tr>");
        summary.headings().forEach(heading -> page.add("<th>%s</th>", heading));
        page.add("</tr></thead><tbody>");
        for (int policy = 0; policy < summary.rows().size(); policy++) {
            List<String> row = summary.rows().get(policy);
            page.add("<tr><th>");
            page.addKey(policy, row.get(0));
            page.add("</th>");
            row.stream().skip(1).forEach(cell -> page.add("<td>%s</td>", cell));
            page.add("</tr>");
        }
        page.add("</tbody></table></div>");
        summary.leftWaiting().forEach(line -> page.add("<p class='alert'>%s</p>", line));
        summary.definitions().forEach(line -> page.add("<p><small>%s</small></p>", line));
        page.add("</section>");
    }

    private static String styleSheet() {
        try (InputStream css = Objects.requireNonNull(HtmlReport.class.getResourceAsStream("report.css"))) {
            return new String(css.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
