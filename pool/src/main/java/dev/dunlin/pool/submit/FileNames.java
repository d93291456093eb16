package dev.dunlin.pool.submit;

import java.nio.file.Path;

/** The macro {@code $F}, whose letters choose parts of a path. */
final class FileNames {
    private FileNames() {}

    static String part(String letters, String written, Path directory) {
        String path = Quoting.unquoted(written);
        if (letters.contains("f") && !path.startsWith("/")) {
            path = directory + "/" + path;
        }
        path = letters.contains("u") ? path.replace('\\', '/') : path;
        int name = path.lastIndexOf('/') + 1;
        int extension = path.lastIndexOf('.') > name ? path.lastIndexOf('.') : path.length();
        long levels = letters.chars().filter(letter -> letter == 'd').count();
        boolean inDirectory = levels > 0 || letters.contains("p");
        boolean bare = letters.contains("b");

        int start = inDirectory
                ? name
                : letters.contains("n")
                        ? name
                        : letters.contains("x") ? Math.min(path.length(), extension + (bare ? 1 : 0)) : 0;
        for (long level = 0; inDirectory && start > 0 && (levels == 0 || level < levels); level++) {
            start = path.lastIndexOf('/', start - 2) + 1;
        }
        int end = letters.contains("x")
                ? path.length()
                : letters.contains("n")
                        ? extension
                        : inDirectory ? Math.max(start, name - (bare ? 1 : 0)) : path.length();
        String part = path.substring(start, end);
        String quote = !letters.contains("q") ? "" : letters.contains("a") ? "'" : "\"";
        return quote + (letters.contains("w") ? part.replace('/', '\\') : part) + quote;
    }
}
