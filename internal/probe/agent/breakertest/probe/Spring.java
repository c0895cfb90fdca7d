package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The app's context, once it has started. */
record Spring(Object context) {
    private static final List<String> FRAMEWORK = Stream.concat(
            Stream.of("ai", "aop", "beans", "boot", "cloud", "context", "core", "data", "graphql", "http", "integration", "security", "util", "validation", "web")
                    .map(part -> "org.springframework." + part + "."),
            Stream.of("java.", "jakarta.", "kotlin.", "reactor.", "io.micrometer.", "io.github.resilience4j.", "org.springdoc.", "de.codecentric.boot.")).toList();

    /** Whether a class belongs to Spring or to a library that comes with it, and not to the app. */
    static boolean isFramework(Class<?> type) {
        return FRAMEWORK.stream().anyMatch(type.getName()::startsWith);
    }

    /** The context's own getClassLoader answers with that of the calling thread. */
    ClassLoader loader() {
        return call(call(context, "getBeanFactory"), "getBeanClassLoader");
    }

    /** Null if the app lacks the class. */
    Class<?> type(String name) {
        try {
            return Class.forName(name, false, loader());
        } catch (ClassNotFoundException | LinkageError e) {
            return null;
        }
    }

    Map<String, Object> beansByName(String typeName) {
        Class<?> type = type(typeName);
        return type == null ? Map.of() : call(context, "getBeansOfType", type);
    }

    List<Object> beans(String typeName) {
        return beansByName(typeName).values().stream().map(this::target).toList();
    }

    /** The beans that have been made and are the app's own, proxies included. */
    List<Object> ownBeans() {
        Object factory = call(context, "getBeanFactory");
        List<Object> own = new ArrayList<>();
        for (String name : Reflect.<String[]>call(factory, "getSingletonNames")) {
            Object bean = call(factory, "getSingleton", name);
            // A Feign client is what a FactoryBean makes.
            if (Reflect.is(bean, "FeignClientFactoryBean")) {
                bean = call(factory, "getBean", name);
            }
            if (bean != null && !isFramework(bean.getClass())) {
                own.add(bean);
            }
        }
        return own;
    }

    /** The object behind a proxy, whose own fields are empty. */
    Object target(Object bean) {
        return Objects.requireNonNullElse(Reflect.callStatic(type("org.springframework.aop.framework.AopProxyUtils"), "getSingletonTarget", bean), bean);
    }

    /** An instance on which no constructor has run. */
    Object allocate(Class<?> type) {
        return Reflect.callStatic(type("org.springframework.objenesis.ObjenesisHelper"), "newInstance", type);
    }

    String property(String key) {
        return call(call(context, "getEnvironment"), "getProperty", key, "");
    }

    String resolve(String text) {
        return call(call(context, "getEnvironment"), "resolvePlaceholders", text);
    }

    boolean servlet() {
        return Reflect.has(context, "getServletContext");
    }

    /** What comes before each path that the app maps. */
    String basePath() {
        String path = servlet()
                ? call(call(context, "getServletContext"), "getContextPath") + "/" + property("spring.mvc.servlet.path")
                : property("spring.webflux.base-path");
        return ("/" + path + "/").replaceAll("/+", "/").replaceFirst("/$", "");
    }
}
