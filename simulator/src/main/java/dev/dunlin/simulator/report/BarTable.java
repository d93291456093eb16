package dev.dunlin.simulator.report;

import java.util.List;

/**
 * A table with some columns of text, and then a bar for each policy.
 *
 * @param headings of the columns of text
 */
record BarTable(List<String> headings, List<String> policies, List<Row> rows) {
    record Row(List<String> cells, List<Bar> bars) {}

    record Bar(double value, String label) {}

    /** All the bars have one scale, on which {@code full} fills a cell. */
    void draw(Markup page, double full) {
        page.add("<div class='wide'><table><thead><tr>");
        headings.forEach(heading -> page.add("<th>%s</th>", heading));
        for (int policy = 0; policy < policies.size(); policy++) {
            page.add("<th class='policy' style='width:%d%%'>", 72 / policies.size());
            page.addKey(policy, policies.get(policy));
            page.add("</th>");
        }
        page.add("</tr></thead><tbody>");
        for (Row row : rows) {
            page.add("<tr><th>%s</th>", row.cells().get(0));
            row.cells().stream().skip(1).forEach(cell -> page.add("<td>%s</td>", cell));
            for (int policy = 0; policy < policies.size(); policy++) {
                Bar bar = row.bars().get(policy);
                page.add(
                        "<td class='bar %s'><span>%s</span><i style='--part:%.3f'></i></td>",
                        Markup.colour(policy), bar.label(), full == 0 ? 0 : bar.value() / full);
            }
            page.add("</tr>");
        }
        page.add("</tbody></table></div>");
    }

    double largest() {
        return rows.stream()
                .flatMap(row -> row.bars().stream())
                .mapToDouble(Bar::value)
                .max()
                .orElse(0);
    }
}
