package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** The app's own controller methods, each with a request that it can bind. */
final class Controllers {
    /** Spring's mark for a parameter with no default value starts so. */
    private static final String NO_DEFAULT = "\n\t\t\n";

    private final Spring spring;
    private final Samples samples;

    /** The parts of one example. */
    private static final class Request {
        final Map<String, String> variables = new TreeMap<>(), query = new TreeMap<>(), header = new TreeMap<>();
        Object body;
    }

    Controllers(Spring spring) {
        this.spring = spring;
        samples = new Samples(spring.property("spring.jackson.property-naming-strategy"));
    }

    List<Endpoint> endpoints() {
        String stack = spring.servlet() ? "servlet.mvc" : "reactive.result";
        List<Endpoint> endpoints = new ArrayList<>();
        for (Object mapping : spring.beans("org.springframework.web." + stack + ".method.annotation.RequestMappingHandlerMapping")) {
            if (!mapping.getClass().getName().startsWith("org.springframework.boot.")) {
                Reflect.<Map<?, ?>>call(mapping, "getHandlerMethods").forEach((info, handler) -> endpoints.addAll(endpoints(info, handler)));
            }
        }
        // Spring keeps them in an order that varies from start to start.
        endpoints.sort(Comparator.comparing(Endpoint::pattern).thenComparing(e -> e.methods().toString()).thenComparing(Endpoint::handler));
        return endpoints;
    }

    private List<Endpoint> endpoints(Object info, Object handler) {
        Class<?> controller = call(handler, "getBeanType");
        if (Spring.isFramework(controller) || Reflect.lineage(controller).stream().anyMatch(c -> c.getSimpleName().equals("ErrorController"))) {
            return List.of();
        }
        Request request = new Request();
        for (Object parameter : Reflect.<Object[]>call(handler, "getMethodParameters")) {
            bind(parameter, controller, request);
        }
        require(call(info, "getParamsCondition"), request.query);
        require(call(info, "getHeadersCondition"), request.header);
        String body = body(request, texts(call(info, "getConsumesCondition"), "getConsumableMediaTypes"));
        List<String> methods = texts(call(info, "getMethodsCondition"), "getMethods").stream().sorted().toList();
        String name = controller.getSimpleName() + "#" + Reflect.<Method>call(handler, "getMethod").getName();
        List<String> patterns = spring.servlet() ? texts(info, "getPatternValues") : texts(call(info, "getPatternsCondition"), "getPatterns");
        // A mapping with no path has both "" and "/".
        return patterns.stream().map(own -> spring.basePath() + (own.isEmpty() ? "/" : own)).distinct().map(pattern -> new Endpoint(pattern, methods, name,
                new Endpoint.Example(Endpoint.path(pattern, request.variables, request.query), request.header, body))).toList();
    }

    private void bind(Object parameter, Class<?> controller, Request request) {
        List<Annotation> annotations = List.of(Reflect.<Annotation[]>call(parameter, "getParameterAnnotations"));
        Parameter declared = call(parameter, "getParameter");
        Class<?> raw = declared.getType();
        Type type = Reflect.callStatic(spring.type("org.springframework.core.GenericTypeResolver"), "resolveType", declared.getParameterizedType(), controller);
        if (Reflect.annotation(annotations, "RequestBody") != null || raw.getName().matches("org\\.springframework\\.http\\.(Http|Request)Entity")) {
            request.body = samples.of(type, annotations, "");
            return;
        }
        for (String kind : List.of("PathVariable", "RequestParam", "RequestHeader", "CookieValue")) {
            Annotation annotation = Reflect.annotation(annotations, kind);
            if (annotation == null) {
                continue;
            }
            String name = name(annotation, declared), value = text(samples.of(type, annotations, name));
            if (value != null && (kind.equals("PathVariable") || isRequired(annotation) && raw != Optional.class)) {
                switch (kind) {
                    case "PathVariable" -> request.variables.put(name, value);
                    case "RequestParam" -> request.query.put(name, value);
                    case "RequestHeader" -> request.header.put(name, value);
                    default -> request.header.merge("Cookie", name + "=" + value, (one, other) -> one + "; " + other);
                }
            }
            return;
        }
        // Spring binds the rest from the query, unless an annotation or the type gives them another source.
        if (!Spring.isFramework(raw) && annotations.stream().allMatch(a -> a.annotationType().getSimpleName().matches("Valid|Validated|ModelAttribute"))) {
            Object value = new Samples("").of(type, annotations, declared.getName());
            request.query.putAll(flat(value instanceof Map ? value : Map.of(declared.getName(), value)));
        }
    }

    private String name(Annotation annotation, Parameter parameter) {
        String name = Reflect.<String>call(annotation, "name"), value = Reflect.<String>call(annotation, "value");
        return spring.resolve(!name.isEmpty() ? name : !value.isEmpty() ? value : parameter.getName());
    }

    private static boolean isRequired(Annotation annotation) {
        return Reflect.<Boolean>call(annotation, "required") && Reflect.<String>call(annotation, "defaultValue").startsWith(NO_DEFAULT);
    }

    /** Adds what a mapping's params or headers ask for. */
    private static void require(Object condition, Map<String, String> values) {
        for (Object expression : Reflect.list(condition, "getExpressions")) {
            if (!Reflect.<Boolean>call(expression, "isNegated")) {
                String name = call(expression, "getName");
                values.put(name, Objects.toString(call(expression, "getValue"), values.getOrDefault(name, "1")));
            }
        }
    }

    private static String body(Request request, List<String> consumes) {
        if (request.body == null && consumes.isEmpty()) {
            return null;
        }
        List<String> exact = consumes.stream().filter(type -> !type.contains("*")).toList();
        String type = exact.stream().filter(t -> t.contains("json")).findFirst().orElse(exact.isEmpty() ? "application/json" : exact.get(0));
        request.header.put("Content-Type", type);
        if (request.body == null) {
            return null;
        }
        if (type.contains("x-www-form-urlencoded")) {
            return Endpoint.form(flat(request.body));
        }
        return request.body instanceof String text && !type.contains("json") ? text : Json.of(request.body);
    }

    /** The members of an object that fit in a query. */
    private static Map<String, String> flat(Object object) {
        Map<String, String> flat = new TreeMap<>();
        if (object instanceof Map<?, ?> members) {
            members.forEach((key, value) -> flat.compute(key.toString(), (name, old) -> text(value)));
        }
        return flat;
    }

    private static String text(Object value) {
        if (value instanceof Collection<?> items) {
            return items.isEmpty() ? null : text(items.iterator().next());
        }
        return value == null || value instanceof Map ? null : value.toString();
    }

    private static List<String> texts(Object target, String method) {
        return Reflect.list(target, method).stream().map(Object::toString).toList();
    }
}
