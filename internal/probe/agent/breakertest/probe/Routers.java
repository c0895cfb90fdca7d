package breakertest.probe;

import static breakertest.probe.Reflect.call;
import static breakertest.probe.Reflect.field;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The app's router functions: the routes of a WebMVC gateway, and endpoints. They are walked field by field, since
 * Spring's visitor does not tell where the reach of a route's id ends.
 */
final class Routers {
    private static final String GATEWAY = "org.springframework.cloud.gateway.server.mvc.";

    private final Spring spring;
    private final String functions;
    private final List<Route> routes = new ArrayList<>();
    private final List<Endpoint> endpoints = new ArrayList<>();

    /** What the functions around a handler say of it. It is declared if it comes from the gateway's properties. */
    private record Scope(String id, boolean declared, List<List<Definition>> alternatives, List<String> fallbacks) {}

    Routers(Spring spring) {
        this.spring = spring;
        functions = spring.servlet() ? "org.springframework.web.servlet.function." : "org.springframework.web.reactive.function.server.";
        for (Object mapping : spring.beans(functions + "support.RouterFunctionMapping")) {
            Object root = call(mapping, "getRouterFunction");
            if (root != null) {
                walk(root, new Scope(null, false, Predicates.ALWAYS, List.of()));
            }
        }
    }

    List<Route> routes() {
        return Route.named(routes);
    }

    List<Endpoint> endpoints() {
        return endpoints;
    }

    boolean isGateway() {
        return !routes.isEmpty() || !spring.beans(GATEWAY + "config.GatewayMvcProperties").isEmpty();
    }

    private void walk(Object router, Scope outer) {
        if (!Spring.isFramework(router.getClass())) {
            return;
        }
        List<Object> parts = new ArrayList<>();
        Reflect.parts(router).forEach(part -> parts.addAll(part instanceof Collection<?> many ? many : List.of(part)));
        Scope scope = outer;
        for (Object part : parts) {
            if (Reflect.is(part, "RequestPredicate")) {
                scope = new Scope(scope.id, scope.declared, Predicates.and(scope.alternatives, Predicates.read(part, this::predicate)), scope.fallbacks);
            } else if (Reflect.is(part, "HandlerFilterFunction")) {
                scope = new Scope(scope.id, scope.declared, scope.alternatives, Stream.concat(scope.fallbacks.stream(), fallbacks(part)).toList());
            } else if (part instanceof Map<?, ?> attributes) {
                for (Map.Entry<?, ?> attribute : attributes.entrySet()) {
                    if (attribute.getKey().toString().endsWith("gatewayRouteId") && attribute.getValue() instanceof String id) {
                        scope = new Scope(id, scope.declared, scope.alternatives, scope.fallbacks);
                    }
                }
            }
        }
        for (Object part : parts) {
            if (Reflect.is(part, "RouterFunctionHolder")) {
                walk(call(part, "getRouterFunction"), new Scope(null, true, scope.alternatives, scope.fallbacks));
            } else if (Reflect.is(part, "RouterFunction")) {
                walk(part, scope);
            } else if (Reflect.is(part, "HandlerFunction")) {
                add(part, scope);
            }
        }
    }

    /** Filters are chained by lambdas, and a breaker's has captured its config. */
    private static Stream<String> fallbacks(Object filter) {
        return Reflect.parts(filter).stream().flatMap(part -> {
            if (Reflect.is(part, "CircuitBreakerFilterFunctions$CircuitBreakerConfig")) {
                return Stream.ofNullable(Reflect.<String>field(part, "fallbackPath"));
            }
            return filter.getClass().isSynthetic() && Reflect.is(part, "HandlerFilterFunction") ? fallbacks(part) : Stream.empty();
        });
    }

    private void add(Object handler, Scope scope) {
        // That is the stand-in for a gateway with no routes in its properties.
        if (Reflect.home(handler).equals("RouterFunctionHolderFactory")) {
            return;
        }
        for (List<Definition> alternative : scope.alternatives) {
            List<Definition> predicates = joinPaths(alternative);
            if (scope.declared || handler.getClass().getName().startsWith(GATEWAY)) {
                routes.add(route(handler, scope, predicates));
            } else if (isOwn(handler)) {
                addEndpoints(handler, predicates);
            }
        }
    }

    /** Kotlin's DSL wraps the app's handlers in lambdas of its own. */
    private static boolean isOwn(Object handler) {
        return !Spring.isFramework(handler.getClass()) || Reflect.home(handler).endsWith("RouterFunctionDsl");
    }

    private Route route(Object handler, Scope scope, List<Definition> walked) {
        Object declared = scope.declared ? declaration(scope.id) : null;
        List<Definition> predicates = new ArrayList<>(walked);
        if (declared != null) {
            // Some predicates become lambdas, which the properties still describe.
            predicates.removeIf(predicate -> !predicate.name().equals("Path"));
            for (Object written : Reflect.list(declared, "getPredicates")) {
                Definition predicate = new Definition(call(written, "getName"));
                Reflect.<Map<String, ?>>call(written, "getArgs").forEach(predicate::with);
                if (!predicate.name().equalsIgnoreCase("Path")) {
                    predicates.add(predicate);
                }
            }
        }
        Object uri = field(Objects.requireNonNullElse(declared, handler), "uri");
        return new Route(scope.id, Route.isRandom(scope.id), Objects.toString(uri, null), 0, predicates, null, true, null, scope.fallbacks);
    }

    private Object declaration(String id) {
        for (Object properties : spring.beans(GATEWAY + "config.GatewayMvcProperties")) {
            Map<String, Object> keyed = call(properties, "getRoutesMap");
            List<Object> all = Reflect.list(properties, "getRoutes");
            all.addAll(keyed.values());
            // Of those that share an id, the gateway keeps the last.
            return all.stream().filter(route -> Objects.equals(call(route, "getId"), id)).reduce((first, last) -> last).orElse(keyed.get(id));
        }
        return null;
    }

    private void addEndpoints(Object handler, List<Definition> predicates) {
        List<String> patterns = List.of(spring.basePath() + "/**"), methods = List.of();
        Map<String, String> query = new TreeMap<>(), header = new TreeMap<>();
        for (Definition p : predicates) {
            switch (p.name()) {
                case "Path" -> patterns = p.values("patterns");
                case "Method" -> methods = p.values("methods");
                case "Header" -> header.put(p.values("header").get(0), exampleOf(p));
                case "Query" -> query.put(p.values("param").get(0), exampleOf(p));
                default -> { }
            }
        }
        // A function reads its body in code, so its type is not known.
        boolean hasBody = !methods.isEmpty() && List.of("POST", "PUT", "PATCH").containsAll(methods);
        if (hasBody) {
            header.putIfAbsent("Content-Type", "application/json");
        }
        for (String pattern : patterns) {
            Endpoint.Example example = new Endpoint.Example(Endpoint.path(pattern, Map.of(), query), header, hasBody ? "{}" : null);
            endpoints.add(new Endpoint(pattern, methods, Reflect.home(handler), example));
        }
    }

    private static String exampleOf(Definition predicate) {
        return predicate.values("regexp").stream().map(regexp -> regexp.replaceAll("\\\\(\\W)", "$1")).findFirst().orElse("1");
    }

    /** The paths of nested functions follow each other, and the app's base path comes before them. */
    private List<Definition> joinPaths(List<Definition> predicates) {
        List<String> patterns = List.of(spring.basePath());
        List<Definition> joined = new ArrayList<>(predicates);
        if (!joined.removeIf(predicate -> predicate.name().equals("Path"))) {
            return joined;
        }
        for (Definition predicate : predicates) {
            if (predicate.name().equals("Path")) {
                patterns = patterns.stream().flatMap(head -> predicate.values("patterns").stream().map(tail -> head.replaceFirst("/(\\*\\*)?$", "") + tail)).toList();
            }
        }
        joined.add(0, new Definition("Path").with("patterns", patterns));
        return joined;
    }

    private List<Definition> predicate(Object predicate) {
        String type = predicate.getClass().getSimpleName();
        boolean ofGateway = predicate.getClass().getName().startsWith(GATEWAY);
        if (type.startsWith("RequestPredicates$$Lambda")) {
            return List.of();
        }
        List<Definition> found = new ArrayList<>();
        call(predicate, "accept", Reflect.listener(spring.type(functions + "RequestPredicates$Visitor"), (kind, args) -> found.add(switch (kind) {
            case "path" -> new Definition("Path").with("patterns", List.of(args[0]));
            case "method" -> new Definition("Method").with("methods", args[0]);
            case "param", "queryParam" -> new Definition("Query").with("param", args[0]).with("regexp", quote(args[1]));
            case "header" -> ofGateway ? gatewayHeader(type, args[0], args[1])
                    : new Definition("Header").with("header", args[0]).with("regexp", quote(args[1].toString().replaceAll("^\\[|[,\\]].*", "")));
            default -> new Definition(Reflect.home(predicate));
        })));
        return found;
    }

    /** The gateway shows hosts and cookies to a visitor as headers. */
    private static Definition gatewayHeader(String type, Object name, Object pattern) {
        if (type.startsWith("Host")) {
            return new Definition("Host").with("patterns", List.of(pattern));
        }
        Definition definition = type.startsWith("Cookie") ? new Definition("Cookie").with("name", name) : new Definition("Header").with("header", name);
        return pattern.equals("") ? definition : definition.with("regexp", pattern);
    }

    private static String quote(Object text) {
        return Pattern.compile("[\\\\.+*?()|\\[\\]{}^$]").matcher(text.toString()).replaceAll("\\\\$0");
    }
}
