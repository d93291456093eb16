package dev.dunlin.simulator.report;

import dev.dunlin.simulator.runs.Point;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Curves over two axes, as SVG that takes its colours from the page. */
record Chart(String title, int height, Axis across, Axis up) {
    private static final int WIDTH = 1000;
    private static final int LEFT = 64;
    private static final int RIGHT = 20;
    private static final int TOP = 8;
    private static final int BOTTOM = 24;

    /** The curve of the policy at an index of the comparison. */
    record Series(int policy, String name, List<Point> points) {}

    void drawLines(Markup page, List<Series> all) {
        begin(page, all);
        for (Series series : all) {
            page.add(
                    "<polyline class='%s' points='%s'><title>%s</title></polyline>",
                    Markup.colour(series.policy()), coordinates(series.points()), series.name());
        }
        page.add("</svg></div>");
    }

    void drawArea(Markup page, Series series) {
        begin(page, List.of(series));
        List<Point> outline = new ArrayList<>(series.points());
        if (!outline.isEmpty()) {
            outline.add(new Point(outline.get(outline.size() - 1).x(), 0));
            outline.add(new Point(outline.get(0).x(), 0));
        }
        page.add("<polygon class='%s' points='%s'/>", Markup.colour(series.policy()), coordinates(outline));
        page.add("</svg></div>");
    }

    private void begin(Markup page, List<Series> all) {
        page.add("<div class='legend'>");
        all.forEach(series -> page.addKey(series.policy(), series.name()));
        page.add("</div><div class='wide'><svg viewBox='0 0 %d %d' role='img' aria-label='%s'>", WIDTH, height, title);
        for (Axis.Tick tick : up.ticks()) {
            double y = y(tick.value());
            page.add("<line x1='%d' x2='%d' y1='%.1f' y2='%.1f'/>", LEFT, WIDTH - RIGHT, y, y);
            page.add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, y + 4, tick.label());
        }
        for (Axis.Tick tick : across.ticks()) {
            double x = x(tick.value());
            page.add("<line x1='%.1f' x2='%.1f' y1='%d' y2='%d'/>", x, x, TOP, height - BOTTOM + 4);
            page.add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x, height - 6, tick.label());
        }
    }

    private String coordinates(List<Point> points) {
        return points.stream()
                .map(point -> String.format(Locale.ROOT, "%.1f,%.1f", x(point.x()), y(point.y())))
                .collect(Collectors.joining(" "));
    }

    private double x(double value) {
        return LEFT + (WIDTH - LEFT - RIGHT) * across.place().applyAsDouble(value);
    }

    private double y(double value) {
        return height - BOTTOM - (height - TOP - BOTTOM) * up.place().applyAsDouble(value);
    }
}
