package breakertest.probe;

import static breakertest.probe.Reflect.call;
import static breakertest.probe.Reflect.field;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The routes of a WebFlux gateway. A predicate or a filter holds on to the config that its factory made it from. */
final class FluxGateway {
    private static final String PACKAGE = "org.springframework.cloud.gateway.";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Spring spring;
    private final List<Route> routes = new ArrayList<>();
    private final Map<String, String> stableIds = new HashMap<>();

    FluxGateway(Spring spring) {
        this.spring = spring;
        Object locator = field(spring.beans(PACKAGE + "handler.RoutePredicateHandlerMapping").get(0), "routeLocator");
        List<Route> found = new ArrayList<>();
        for (Object route : Reflect.<List<?>>call(call(call(locator, "getRoutes"), "collectList"), "block", PATIENCE)) {
            String id = call(route, "getId");
            List<Definition> filters = Reflect.list(route, "getFilters").stream()
                    .sorted(Comparator.comparingInt(FluxGateway::order)).map(filter -> filter(filter, id)).toList();
            Map<String, String> metadata = new TreeMap<>();
            Reflect.<Map<String, ?>>call(route, "getMetadata").forEach((key, value) -> metadata.put(key, String.valueOf(value)));
            for (List<Definition> predicates : Predicates.read(call(route, "getPredicate"), FluxGateway::predicate)) {
                found.add(new Route(id, Route.isRandom(id), call(route, "getUri").toString(), call(route, "getOrder"), predicates, filters, false, metadata, null));
            }
        }
        routes.addAll(Route.named(found));
        for (int i = 0; i < found.size(); i++) {
            if (found.get(i).unnamed()) {
                stableIds.putIfAbsent(found.get(i).id(), routes.get(i).id());
            }
        }
        routes.forEach(route -> route.filters().forEach(filter -> filter.args().replaceAll(
                arg -> new Definition.Arg(arg.key(), stableIds.getOrDefault(arg.value(), arg.value())))));
    }

    static boolean runsIn(Spring spring) {
        return !spring.servlet() && !spring.beans(PACKAGE + "handler.RoutePredicateHandlerMapping").isEmpty();
    }

    List<Route> routes() {
        return routes;
    }

    /** From the random id of each unnamed route, which is also the name of a breaker that has none. */
    Map<String, String> stableIds() {
        return stableIds;
    }

    Duration responseTimeout() {
        return spring.beans(PACKAGE + "config.HttpClientProperties").stream()
                .map(properties -> Reflect.<Duration>call(properties, "getResponseTimeout")).filter(Objects::nonNull).findFirst().orElse(null);
    }

    /** Read from the client itself, where a customizer may have changed it. */
    Duration connectTimeout() {
        for (Object filter : spring.beans(PACKAGE + "filter.NettyRoutingFilter")) {
            Map<?, ?> options = call(call(field(filter, "httpClient"), "configuration"), "options");
            for (Map.Entry<?, ?> option : options.entrySet()) {
                if (option.getKey().toString().equals("CONNECT_TIMEOUT_MILLIS")) {
                    return Duration.ofMillis((Integer) option.getValue());
                }
            }
        }
        return null;
    }

    private static int order(Object filter) {
        return Reflect.is(filter, "Ordered") ? call(filter, "getOrder") : Integer.MAX_VALUE;
    }

    private static List<Definition> predicate(Object predicate) {
        String home = Reflect.home(predicate);
        // These give a route with no predicate its "always".
        if (home.equals("RouteDefinitionRouteLocator") || home.equals("PredicateSpec")) {
            return List.of();
        }
        return List.of(define(home.replaceFirst("(?<=.)RoutePredicateFactory$", ""), configOf(predicate)));
    }

    private Definition filter(Object wrapped, String routeId) {
        Object filter = wrapped;
        while (Reflect.is(filter, "OrderedGatewayFilter")) {
            filter = call(filter, "getDelegate");
        }
        String name = Reflect.home(filter).replaceFirst("(?<=.)GatewayFilterFactory$", "");
        Object config = configOf(filter);
        if (config == null) {
            // Under its usual name, it would be taken to have the default arguments.
            return new Definition(name.equals("Retry") ? Reflect.home(filter) : name);
        }
        return switch (name) {
            case "SpringCloudCircuitBreakerFilterFactory" -> new Definition("CircuitBreaker").with("name", call(config, "getId"))
                    .with("fallbackUri", call(config, "getFallbackUri")).with("statusCodes", call(config, "getStatusCodes"))
                    .with("resumeWithoutError", call(config, "isResumeWithoutError"));
            case "Retry" -> retry(config);
            case "RequestRateLimiter" -> rateLimiter(filter, config, routeId);
            default -> define(name, config);
        };
    }

    private static Definition retry(Object config) {
        Definition retry = define("Retry", config);
        for (String key : List.of("series", "methods", "exceptions")) {
            // Left out, an empty list would mean the default.
            if (field(config, key) instanceof Collection<?> list && list.isEmpty()) {
                retry.with(key, "");
            }
        }
        return retry;
    }

    private Definition rateLimiter(Object filter, Object config, String routeId) {
        Definition definition = define("RequestRateLimiter", config);
        spring.beansByName(PACKAGE + "filter.ratelimit.KeyResolver").forEach((name, resolver) -> {
            if (resolver == field(config, "keyResolver")) {
                definition.with("keyResolver", "#{@" + name + "}");
            }
        });
        for (Object limiter : Reflect.parts(filter)) {
            if (Reflect.is(limiter, "RedisRateLimiter")) {
                try {
                    definition.withFields("redis-rate-limiter.", call(limiter, "loadConfiguration", Objects.requireNonNullElse(field(config, "routeId"), routeId)));
                } catch (IllegalStateException e) {
                    // It has no rates for this route.
                }
            }
        }
        return definition;
    }

    private static Definition define(String name, Object config) {
        return config == null ? new Definition(name) : new Definition(name).withFields("", config);
    }

    /** Null for code that no factory made. */
    private static Object configOf(Object made) {
        return Reflect.home(made).endsWith("Factory") ? Reflect.parts(made).stream().filter(Definition::isConfig).findFirst().orElse(null) : null;
    }
}
