package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Shows sample exceptions to a breaker's predicates, which may be any code. */
final class Bookings {
    /** An exception class, with the statuses that it may carry. */
    private record Kind(String name, int... statuses) {}

    private static final String GATEWAY = "org.springframework.cloud.gateway.", CLIENT = "org.springframework.web.client.";
    private static final List<Kind> KINDS = List.of(
            new Kind("java.lang.RuntimeException"),
            new Kind("java.io.IOException"),
            new Kind("java.net.ConnectException"),
            new Kind("java.net.SocketException"),
            new Kind("java.net.SocketTimeoutException"),
            new Kind("java.util.concurrent.TimeoutException"),
            new Kind("io.netty.channel.ConnectTimeoutException"),
            new Kind("reactor.netty.http.client.PrematureCloseException"),
            new Kind("io.github.resilience4j.bulkhead.BulkheadFullException"),
            new Kind("org.springframework.web.server.ResponseStatusException", 504),
            new Kind(CLIENT + "ResourceAccessException"),
            new Kind(CLIENT + "HttpClientErrorException", 400, 404, 429),
            new Kind(CLIENT + "HttpServerErrorException", 500, 502, 503, 504),
            new Kind(GATEWAY + "support.NotFoundException", 503),
            new Kind(GATEWAY + "filter.factory.SpringCloudCircuitBreakerFilterFactory$CircuitBreakerStatusCodeException", 404, 429, 500, 502, 503, 504));

    private final Spring spring;
    private final List<Throwable> samples = new ArrayList<>();

    Bookings(Spring spring) {
        this.spring = spring;
        for (Kind kind : KINDS) {
            Class<?> type = spring.type(kind.name());
            if (type != null) {
                Arrays.stream(kind.statuses().length == 0 ? new int[] {500} : kind.statuses()).forEach(status -> samples.add(sample(type, status)));
            }
        }
    }

    Map<String, String> of(Object config) {
        Predicate<Throwable> ignores = call(config, "getIgnoreExceptionPredicate"), records = call(config, "getRecordExceptionPredicate");
        Map<String, String> bookings = new TreeMap<>();
        for (Throwable sample : samples) {
            String word;
            try {
                word = ignores.test(sample) ? "ignored" : records.test(sample) ? "failure" : "success";
            } catch (RuntimeException e) {
                word = "unknown";
            }
            bookings.merge(sample.getClass().getName(), word, (one, other) -> one.equals(other) ? one : "unknown");
        }
        return bookings;
    }

    /** Uses the shortest constructor that takes a status, or else a message. */
    private Throwable sample(Class<?> type, int status) {
        Object code = Reflect.callStatic(spring.type("org.springframework.http.HttpStatus"), "valueOf", status);
        Constructor<?>[] constructors = type.getDeclaredConstructors();
        Arrays.sort(constructors, Comparator.<Constructor<?>, Boolean>comparing(c -> !takes(c, code))
                .thenComparing(c -> !takes(c, "")).thenComparing(Constructor::getParameterCount));
        for (Constructor<?> constructor : constructors) {
            try {
                constructor.trySetAccessible();
                return (Throwable) constructor.newInstance(Arrays.stream(constructor.getParameterTypes())
                        .map(p -> p == String.class ? "a sample" : p == boolean.class ? false : p.isInstance(code) ? code : null).toArray());
            } catch (ReflectiveOperationException | RuntimeException e) {
                // Another may do with these arguments.
            }
        }
        return (Throwable) spring.allocate(type);
    }

    private static boolean takes(Constructor<?> constructor, Object value) {
        return Arrays.stream(constructor.getParameterTypes()).anyMatch(type -> type.isInstance(value));
    }
}
