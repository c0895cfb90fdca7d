package breakertest.probe;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A gateway's route. */
record Route(String id, boolean unnamed, String uri, int order, List<Definition> predicates, List<Definition> filters,
        boolean opaque, Map<String, String> metadata, List<String> fallbacks) {
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** Whether an id is one that the gateway draws anew at each start. */
    static boolean isRandom(String id) {
        return id == null || id.isEmpty() || UUID.matcher(id).matches();
    }

    /** Calls the unnamed routes after their predicates, and numbers those that would share an id. */
    static List<Route> named(List<Route> routes) {
        Set<String> given = routes.stream().filter(route -> !route.unnamed).map(Route::id).collect(Collectors.toSet());
        Set<String> taken = new HashSet<>();
        List<Route> named = new ArrayList<>();
        for (Route r : routes) {
            String stem = r.unnamed ? r.words() : r.id, id = stem;
            for (int n = 2; given.contains(id) && (r.unnamed || n > 2) || !taken.add(id); n++) {
                id = stem + "-" + n;
            }
            named.add(new Route(id, r.unnamed, r.uri, r.order, r.predicates, r.filters, r.opaque, r.metadata, r.fallbacks));
        }
        return named;
    }

    private String words() {
        for (String name : List.of("Path", "Host", "")) {
            String words = predicates.stream().filter(p -> name.isEmpty() || p.name().equals(name)).flatMap(p -> p.args().stream())
                    .filter(arg -> !arg.key().equals("matchTrailingSlash"))
                    .flatMap(arg -> Arrays.stream(arg.value().replaceAll("\\{[^/]*}", "").split("[^\\p{L}\\p{N}]+")))
                    .filter(word -> !word.isEmpty()).distinct().collect(Collectors.joining("-"));
            if (!words.isEmpty()) {
                return words.toLowerCase(Locale.ROOT);
            }
        }
        return "route";
    }
}
