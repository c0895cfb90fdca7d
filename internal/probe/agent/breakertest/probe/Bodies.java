package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** JSON in the shapes of the app's own data classes, for a mock whose client needs more than an empty answer. */
final class Bodies {
    record Body(String type, String json) {}

    private static final int MAX_BODIES = 500;

    private final Spring spring;
    private final List<String> packages;
    private final Samples samples;
    private final Map<String, Body> byJson = new LinkedHashMap<>();

    private Bodies(Spring spring) {
        this.spring = spring;
        Class<?> registry = spring.type("org.springframework.boot.autoconfigure.AutoConfigurationPackages");
        Object factory = call(spring.context(), "getBeanFactory");
        packages = Reflect.<Boolean>callStatic(registry, "has", factory) ? Reflect.callStatic(registry, "get", factory) : List.of();
        samples = new Samples(spring.property("spring.jackson.property-naming-strategy"));
    }

    /** What its beans' methods return comes first. A class that only a method's code names is loaded once that has run. */
    static List<Body> of(Spring spring, Class<?>[] loaded) {
        Bodies bodies = new Bodies(spring);
        Set<Class<?>> beans = bodies.beanTypes();
        beans.stream().flatMap(type -> Reflect.declaredMethods(type).stream())
                .filter(method -> !method.isSynthetic() && !beans.contains(method.getReturnType())
                        && Reflect.annotation(List.of(method.getAnnotations()), "Bean") == null)
                .sorted(Comparator.comparing(Method::toString)).forEach(method -> bodies.add(method.getGenericReturnType()));
        Arrays.stream(loaded).filter(type -> bodies.isOwn(type) && !beans.contains(type) && holdsData(type))
                .sorted(Comparator.comparing(Class::getName)).forEach(bodies::add);
        return new ArrayList<>(bodies.byJson.values());
    }

    private Set<Class<?>> beanTypes() {
        return spring.ownBeans().stream().flatMap(bean -> Reflect.lineage(bean.getClass()).stream()).filter(this::isOwn).collect(Collectors.toSet());
    }

    private boolean isOwn(Class<?> type) {
        return !type.getName().contains("$$") && packages.stream().anyMatch(name -> type.getName().startsWith(name + "."));
    }

    private static boolean holdsData(Class<?> type) {
        return !type.isSynthetic() && !Modifier.isAbstract(type.getModifiers()) && !Throwable.class.isAssignableFrom(type) && !type.getName().matches(".*(\\$\\d+|Builder)");
    }

    private void add(Type type) {
        try {
            Object sample = byJson.size() < MAX_BODIES ? samples.of(type, List.of(), "") : null;
            if (sample instanceof Map<?, ?> members && !members.isEmpty() || sample instanceof List<?> items && !items.isEmpty()) {
                String json = Json.of(sample);
                byJson.putIfAbsent(json, new Body(type.getTypeName().replaceAll("[\\w.]*[.$]", ""), json));
            }
        } catch (LinkageError | TypeNotPresentException e) {
            // It names a library that the app lacks, so no client decodes it.
        }
    }
}
