package breakertest.probe;

import static breakertest.probe.Reflect.call;
import static breakertest.probe.Reflect.field;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Notes the requests that Spring's error handling answers, whose responses can look like any fallback's. */
final class ErrorHandling {
    private static final int MAX_WRAPPERS = 8;

    private final Spring spring;
    private final Events events;
    private boolean watching;

    ErrorHandling(Spring spring, Events events) {
        this.spring = spring;
        this.events = events;
    }

    /** False while it cannot be done, as before a servlet app's first request. */
    synchronized boolean watch() {
        try {
            watching = watching || (spring.servlet() ? watchServlets() : watchReactive());
        } catch (RuntimeException unknownVersion) {
            return false;
        }
        return watching;
    }

    private boolean watchServlets() {
        List<Object> servlets = spring.beans("org.springframework.web.servlet.DispatcherServlet");
        if (servlets.isEmpty() || servlets.stream().anyMatch(servlet -> field(servlet, "handlerExceptionResolvers") == null)) {
            return false;
        }
        Object resolver = Reflect.implement(spring.type("org.springframework.web.servlet.HandlerExceptionResolver"), (method, args) -> {
            note(args[1], () -> new Requests.Label(call(args[0], "getHeader", Requests.ATTACK), call(args[0], "getHeader", Requests.SEQ)));
            return null;
        });
        servlets.forEach(servlet -> prepend(servlet, "handlerExceptionResolvers", resolver, 0));
        return true;
    }

    private boolean watchReactive() {
        Object outer = spring.beans("org.springframework.http.server.reactive.HttpHandler").stream()
                .flatMap(handler -> exceptionHandlers(handler, MAX_WRAPPERS)).findFirst().orElseThrow();
        // Wrapping the first handler, unlike adding one, costs a healthy request nothing.
        Object first = Reflect.<List<Object>>field(outer, "exceptionHandlers").get(0);
        prepend(outer, "exceptionHandlers", Reflect.implement(spring.type("org.springframework.web.server.WebExceptionHandler"), (method, args) -> {
            noteExchange(args[0]);
            return call(first, method, args);
        }), 1);
        spring.beans("org.springframework.web.reactive.DispatcherHandler").forEach(this::watchAdvice);
        return true;
    }

    private static Stream<Object> exceptionHandlers(Object handler, int depth) {
        if (Reflect.is(handler, "ExceptionHandlingWebHandler")) {
            return Stream.of(handler);
        }
        return Reflect.parts(handler).stream()
                .flatMap(part -> part instanceof Map<?, ?> byPath ? byPath.values().stream() : Stream.of(part))
                .filter(part -> depth > 0 && (Reflect.is(part, "HttpHandler") || Reflect.is(part, "WebHandler")))
                .flatMap(part -> exceptionHandlers(part, depth - 1));
    }

    /** An exception that an annotated method handles never leaves the dispatcher. */
    private void watchAdvice(Object dispatcher) {
        List<Object> handlers = field(dispatcher, "resultHandlers");
        Class<?> advice = spring.type("org.springframework.web.bind.annotation.ExceptionHandler");
        Class<?> handlerMethod = spring.type("org.springframework.web.method.HandlerMethod");
        prepend(dispatcher, "resultHandlers", Reflect.implement(spring.type("org.springframework.web.reactive.HandlerResultHandler"), (method, args) -> {
            Object result = args[args.length - 1], source = call(result, "getHandler");
            if (!handlerMethod.isInstance(source) || !Reflect.<Boolean>call(source, "hasMethodAnnotation", advice)) {
                return false;
            }
            Object next = handlers.stream().filter(handler -> Reflect.<Boolean>call(handler, "supports", result)).findFirst().orElse(null);
            if (method.equals("supports")) {
                return next != null;
            }
            noteExchange(args[0]);
            return call(next, method, args);
        }), 0);
    }

    private void noteExchange(Object exchange) {
        note(call(exchange, "getResponse"), () -> {
            Object headers = call(call(exchange, "getRequest"), "getHeaders");
            return new Requests.Label(call(headers, "getFirst", Requests.ATTACK), call(headers, "getFirst", Requests.SEQ));
        });
    }

    /** An exception after the response has begun no longer decides who wrote it. */
    private void note(Object response, Supplier<Requests.Label> label) {
        if (!Reflect.<Boolean>call(response, "isCommitted")) {
            events.addErrorPage(label);
        }
    }

    private static void prepend(Object owner, String list, Object item, int replaced) {
        List<Object> items = new ArrayList<>(Reflect.<List<Object>>field(owner, list));
        items.subList(0, replaced).clear();
        items.add(0, item);
        Reflect.write(owner, list, items);
    }
}
