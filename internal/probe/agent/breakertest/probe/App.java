package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** What is in force in the app. */
record App(String kind, boolean servlet, List<Route> routes, List<Endpoint> endpoints, List<Settings> breakers, Settings defaults,
        Duration responseTimeout, Duration connectTimeout) {
    /** A name that no config has an entry for. */
    private static final String UNDECLARED = "breakertest-undeclared";

    static App describe(Spring spring, Breakers breakers) {
        Routers routers = new Routers(spring);
        List<Endpoint> endpoints = new ArrayList<>(new Controllers(spring).endpoints());
        endpoints.addAll(routers.endpoints());
        FluxGateway flux = FluxGateway.runsIn(spring) ? new FluxGateway(spring) : null;
        String kind = flux != null ? "webflux-gateway" : routers.isGateway() ? "webmvc-gateway" : "service";

        List<CloudFactory> factories = CloudFactory.all(spring);
        Bookings bookings = new Bookings(spring);
        List<Settings> settings = settings(breakers.byName(), factories, new Annotated(spring), bookings, !kind.equals("service"));
        Settings defaults = factories.isEmpty() ? null : factories.get(0).settings(UNDECLARED, bookings).named("");
        if (flux == null) {
            return new App(kind, spring.servlet(), routers.routes(), endpoints, settings, defaults, null, null);
        }
        settings.replaceAll(s -> s.named(flux.stableIds().getOrDefault(s.name(), s.name())));
        return new App(kind, false, flux.routes(), endpoints, settings, defaults, flux.responseTimeout(), flux.connectTimeout());
    }

    /** A breaker has no limits of its own. They depend on the way in which it is called. */
    private static List<Settings> settings(Map<String, Breakers.Watched> existing, List<CloudFactory> factories, Annotated annotated,
            Bookings bookings, boolean gateway) {
        Set<String> names = new TreeSet<>(existing.keySet());
        names.addAll(annotated.names());
        factories.forEach(factory -> names.addAll(factory.names()));
        List<Settings> all = new ArrayList<>();
        for (String name : names) {
            CloudFactory asked = factories.stream().filter(factory -> factory.names().contains(name)).findFirst().orElse(null);
            Breakers.Watched watched = existing.get(name);
            if (annotated.names().contains(name) && (asked == null || !gateway)) {
                all.add(annotated.settings(name, bookings));
            } else if (asked != null) {
                all.add(asked.settings(name, bookings));
            } else if (!watched.called && !factories.isEmpty() && factories.get(0).holds(watched.breaker)) {
                // It was declared, and waits for its first call.
                all.add(factories.get(0).settings(name, bookings));
            } else {
                all.add(Settings.of(name, call(watched.breaker, "getCircuitBreakerConfig"), Limits.NONE, bookings));
            }
        }
        return all;
    }
}
