package breakertest.probe;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** The app under test, from the moment that it is ready. */
final class Subject {
    record News(List<Events.Event> events, List<Requests.Label> errorPages, long lost, Map<String, Breakers.Reading> breakers,
            long inFlight, List<Api.Refusal> refusals) {}

    record Slate(boolean seesErrorPages, List<String> rewound) {}

    final Spring spring;
    private final Requests requests;
    private final Events events;
    private final Breakers breakers;
    private final ErrorHandling errorHandling;
    private final Map<String, String> stableNames = new ConcurrentHashMap<>();

    Subject(Spring spring) {
        this.spring = spring;
        requests = new Requests(spring);
        events = new Events(requests);
        breakers = new Breakers(spring, events);
        errorHandling = new ErrorHandling(spring, events);
    }

    App describe() {
        return App.describe(spring, breakers);
    }

    /** The events are taken last, so that they cover all that the counts show. */
    News drain() {
        long inFlight = requests.inFlight();
        Map<String, Breakers.Reading> readings = new TreeMap<>();
        breakers.byName().forEach((name, breaker) -> readings.put(stable(name), breaker.read()));
        Events.Batch batch = events.take();
        batch.events().replaceAll(event -> event.of(stable(event.breaker())));
        return new News(batch.events(), batch.errorPages(), batch.lost(), readings, inFlight, Api.refusals());
    }

    Slate reset() {
        breakers.reset();
        events.take();
        return new Slate(errorHandling.watch(), Balancers.rewind(spring));
    }

    void forceOpen() {
        breakers.forceOpen();
    }

    /** A breaker with no name takes the id of its route, which may be random. */
    private String stable(String breaker) {
        return stableNames.computeIfAbsent(breaker,
                name -> Route.isRandom(name) && FluxGateway.runsIn(spring) ? new FluxGateway(spring).stableIds().getOrDefault(name, name) : name);
    }
}
