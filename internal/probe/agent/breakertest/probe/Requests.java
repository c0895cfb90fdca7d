package breakertest.probe;

import static breakertest.probe.Reflect.call;
import static breakertest.probe.Reflect.field;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;

/** The requests that a servlet app is serving. A reactive app shows none. */
final class Requests {
    /** The headers that tell one of the harness's requests from another. */
    record Label(String attack, String seq) {}

    static final String ATTACK = "X-Vegeta-Attack", SEQ = "X-Vegeta-Seq";
    private static final Label NONE = new Label(null, null);
    /** Tomcat's stages from a request's parsed head to the end of its response. */
    private static final int STAGE_PREPARE = 2, STAGE_END_OUTPUT = 5;

    private final Class<?> holder;
    private final Object server;

    Requests(Spring spring) {
        holder = spring.servlet() ? spring.type("org.springframework.web.context.request.RequestContextHolder") : null;
        server = call(spring.context(), "getWebServer");
    }

    /** That of the request that this thread is serving. */
    Label current() {
        Object attributes = holder == null ? null : Reflect.callStatic(holder, "getRequestAttributes");
        try {
            // An app may hand the attributes to a thread that outlives the request, whose object then serves another.
            if (attributes == null || !Reflect.<Boolean>call(attributes, "isRequestActive")) {
                return NONE;
            }
            Object request = call(attributes, "getRequest");
            return new Label(call(request, "getHeader", ATTACK), call(request, "getHeader", SEQ));
        } catch (IllegalStateException recycled) {
            return NONE;
        }
    }

    long inFlight() {
        if (holder == null) {
            return 0;
        }
        if (server != null && Reflect.has(server, "getTomcat")) {
            Object[] connectors = call(call(call(server, "getTomcat"), "getService"), "findConnectors");
            return Arrays.stream(connectors).mapToLong(connector -> inTomcat(call(connector, "getProtocolHandler"))).sum();
        }
        return Thread.getAllStackTraces().values().stream().filter(Requests::servesRequest).count();
    }

    private static long inTomcat(Object protocol) {
        Object group = call(call(protocol, "getHandler"), "getGlobal");
        List<Object> processors;
        synchronized (group) {
            processors = List.copyOf(Reflect.<Collection<?>>field(group, "processors"));
        }
        Collection<?> waiting = field(protocol, "waitingProcessors");
        return processors.stream().mapToInt(p -> Reflect.<Integer>call(p, "getStage")).filter(s -> s >= STAGE_PREPARE && s <= STAGE_END_OUTPUT).count()
                + waiting.stream().filter(p -> Reflect.<Boolean>call(p, "isAsync")).count();
    }

    private static boolean servesRequest(StackTraceElement[] stack) {
        return Arrays.stream(stack).map(StackTraceElement::getClassName)
                .anyMatch(name -> name.equals("jakarta.servlet.http.HttpServlet") || name.equals("org.springframework.web.filter.OncePerRequestFilter"));
    }
}
