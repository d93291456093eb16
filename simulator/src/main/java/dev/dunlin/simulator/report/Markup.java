package dev.dunlin.simulator.report;

import java.util.Locale;

/** HTML and SVG in the making. Only templates are markup; every value put in one is escaped. */
final class Markup {
    private static final int COLOURS = 8;

    private final StringBuilder html = new StringBuilder();

    /** The template is a format string, and never users' text. */
    void add(String template, Object... values) {
        Object[] safe = new Object[values.length];
        for (int index = 0; index < values.length; index++) {
            safe[index] = values[index] instanceof Number number ? number : escape(values[index].toString());
        }
        html.append(String.format(Locale.ROOT, template, safe)).append('\n');
    }

    void addStyleSheet(String trustedCss) {
        html.append("<style>\n").append(trustedCss).append("</style>\n");
    }

    void addSection(String heading, String caption, Runnable content) {
        add("<section><h2>%s</h2><p>%s</p>", heading, caption);
        content.run();
        add("</section>");
    }

    /** A policy's name after a patch of its colour. */
    void addKey(int policy, String name) {
        add("<span><i class='key %s'></i>%s</span>", colour(policy), name);
    }

    /** The class that gives the policy at this index its colour. */
    static String colour(int policy) {
        return "c" + policy % COLOURS;
    }

    @Override
    public String toString() {
        return html.toString();
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }
}
