package breakertest.probe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A path that the app answers itself. */
record Endpoint(String pattern, List<String> methods, String handler, Example example) {
    record Example(String path, Map<String, String> header, String body) {}

    private static final Pattern VARIABLE = Pattern.compile("\\{\\*?([^:{}]+)(?::((?:[^{}]|\\{[^{}]*})+))?}|\\*+|\\?");

    /** Fills in a pattern's variables and wildcards, and escapes the result. */
    static String path(String pattern, Map<String, String> variables, Map<String, String> query) {
        String filled = VARIABLE.matcher(pattern).replaceAll(match -> {
            String value = match.group(1) == null ? "1" : variables.getOrDefault(match.group(1), "1");
            return Matcher.quoteReplacement(match.group(2) == null ? value : Samples.matching(match.group(2), value));
        });
        String path = Arrays.stream(filled.split("/", -1)).map(Endpoint::escape).collect(Collectors.joining("/"));
        return (path.isEmpty() ? "/" : path) + (query.isEmpty() ? "" : "?" + form(query));
    }

    static String form(Map<String, String> values) {
        return values.entrySet().stream().map(e -> escape(e.getKey()) + "=" + escape(e.getValue())).collect(Collectors.joining("&"));
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%3A", ":").replace("%40", "@");
    }
}
