package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Keeps the breakers' events, and the requests that got an error page, until they are drained. */
final class Events {
    record Event(String breaker, String type, long at, Duration took, String error, List<String> causes,
            Object from, Object to, String attack, String seq) {
        Event of(String name) {
            return name.equals(breaker) ? this : new Event(name, type, at, took, error, causes, from, to, attack, seq);
        }
    }

    record Batch(List<Event> events, List<Requests.Label> errorPages, long lost) {}

    private static final int CAPACITY = 100_000;
    /** A client's exception may quote a whole response, so texts have a budget of their own. */
    private static final int MAX_ERROR_CHARS = 2000, TEXT_CAPACITY = 16 << 20;
    private static final int MAX_CAUSES = 8;

    private final Requests requests;
    private List<Event> kept = new ArrayList<>();
    private List<Requests.Label> errorPages = new ArrayList<>();
    private long keptChars;
    private long lost;

    Events(Requests requests) {
        this.requests = requests;
    }

    /** Runs on the app's thread, in the middle of its call. */
    void add(String breaker, Object event) {
        try {
            String type = call(event, "getEventType").toString();
            boolean failed = type.equals("ERROR") || type.equals("IGNORED_ERROR");
            Duration took = failed || type.equals("SUCCESS") ? call(event, "getElapsedDuration") : null;
            Throwable thrown = failed ? call(event, "getThrowable") : null;
            String error = thrown == null ? null : text(thrown);
            List<String> causes = thrown == null ? null : causes(thrown);
            Object transition = type.equals("STATE_TRANSITION") ? call(event, "getStateTransition") : null;
            Object from = transition == null ? null : call(transition, "getFromState");
            Object to = transition == null ? null : call(transition, "getToState");
            Requests.Label label = requests.current();
            // The clock is read under the lock, so that the events are in the order of their times.
            synchronized (this) {
                if (kept.size() >= CAPACITY || keptChars >= TEXT_CAPACITY) {
                    lost++;
                    return;
                }
                kept.add(new Event(breaker, type, System.nanoTime(), took, error, causes, from, to, label.attack(), label.seq()));
                keptChars += error == null ? 0 : error.length();
            }
        } catch (RuntimeException e) {
            // Thrown on, it would keep the event from the app's own consumers.
            synchronized (this) {
                lost++;
            }
        }
    }

    /** Runs on the app's thread too. A request that is not the harness's is left out. */
    synchronized void addErrorPage(Supplier<Requests.Label> request) {
        try {
            Requests.Label label = request.get();
            if (errorPages.size() >= CAPACITY) {
                lost++;
            } else if (label.seq() != null) {
                errorPages.add(label);
            }
        } catch (RuntimeException e) {
            lost++;
        }
    }

    synchronized Batch take() {
        Batch batch = new Batch(kept, errorPages, lost);
        errorPages = new ArrayList<>();
        kept = new ArrayList<>();
        keptChars = lost = 0;
        return batch;
    }

    private static String text(Throwable thrown) {
        String text = thrown.toString();
        return text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS));
    }

    private static List<String> causes(Throwable thrown) {
        List<String> causes = new ArrayList<>();
        for (Throwable cause = thrown.getCause(); cause != null && causes.size() < MAX_CAUSES; cause = cause.getCause()) {
            causes.add(cause.getClass().getName());
        }
        return causes;
    }
}
