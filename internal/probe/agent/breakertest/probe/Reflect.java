package breakertest.probe;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** Reaches the app's classes by name, since the probe is built against none of them. */
final class Reflect {
    private static final ClassValue<Map<String, Method[]>> METHODS = new ClassValue<>() {
        @Override
        protected Map<String, Method[]> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private Reflect() {}

    /** Calls a method of any visibility. */
    static <T> T call(Object target, String name, Object... args) {
        return invoke(target.getClass(), target, name, args);
    }

    static <T> T callStatic(Class<?> type, String name, Object... args) {
        return invoke(type, null, name, args);
    }

    static boolean has(Object target, String method) {
        return methods(target.getClass(), method).length > 0;
    }

    @SuppressWarnings("unchecked")
    private static <T> T invoke(Class<?> type, Object target, String name, Object[] args) {
        for (Method method : methods(type, name)) {
            if (takes(method, args)) {
                try {
                    return (T) method.invoke(target, args);
                } catch (InvocationTargetException e) {
                    throw new IllegalStateException(type.getName() + "." + name + " threw " + e.getCause(), e.getCause());
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
        throw new IllegalStateException(type.getName() + " has no method " + name);
    }

    private static Method[] methods(Class<?> type, String name) {
        Map<String, Method[]> known = METHODS.get(type);
        Method[] found = known.get(name);
        if (found == null) {
            found = lineage(type).stream().flatMap(c -> declaredMethods(c).stream())
                    .filter(m -> m.getName().equals(name) && m.trySetAccessible()).toArray(Method[]::new);
            known.put(name, found);
        }
        return found;
    }

    private static boolean takes(Method method, Object[] args) {
        if (method.getParameterCount() != args.length) {
            return false;
        }
        for (int i = 0; i < args.length; i++) {
            Class<?> type = method.getParameterTypes()[i];
            if (!type.isInstance(args[i]) && !(type == int.class && args[i] instanceof Integer)) {
                return false;
            }
        }
        return true;
    }

    /** Empty for a class whose signatures name a library that the app lacks. */
    static List<Method> declaredMethods(Class<?> type) {
        try {
            return List.of(type.getDeclaredMethods());
        } catch (LinkageError e) {
            return List.of();
        }
    }

    /** A class, its superclasses, and then their interfaces. */
    static Set<Class<?>> lineage(Class<?> type) {
        Set<Class<?>> all = new LinkedHashSet<>();
        for (Class<?> c = type; c != null; c = c.getSuperclass()) {
            all.add(c);
        }
        for (Class<?> c : List.copyOf(all)) {
            Arrays.stream(c.getInterfaces()).forEach(face -> all.addAll(lineage(face)));
        }
        return all;
    }

    /** Whether a value has a class or an interface of this simple name. */
    static boolean is(Object value, String simpleName) {
        return value != null && lineage(value.getClass()).stream()
                .anyMatch(c -> c.getName().endsWith("." + simpleName) || c.getName().endsWith("$" + simpleName));
    }

    /** The simple name of the top-level class that holds a value's code, be that a lambda or a nested class. */
    static String home(Object value) {
        String name = value.getClass().getName().split("\\$")[0];
        return name.substring(name.lastIndexOf('.') + 1);
    }

    /** The instance fields that can be read, which those of the JDK's classes cannot. */
    static List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        try {
            for (Class<?> c = type; c != null; c = c.getSuperclass()) {
                if (!c.getModule().isNamed()) {
                    Arrays.stream(c.getDeclaredFields()).filter(f -> !Modifier.isStatic(f.getModifiers()) && f.trySetAccessible()).forEach(fields::add);
                }
            }
        } catch (LinkageError e) {
            // A field's type is of a library that the app lacks.
        }
        return fields;
    }

    /** Null if there is no such field. */
    @SuppressWarnings("unchecked")
    static <T> T field(Object target, String name) {
        return (T) fields(target.getClass()).stream().filter(f -> f.getName().equals(name)).findFirst().map(f -> read(f, target)).orElse(null);
    }

    static void write(Object target, String name, Object value) {
        try {
            fields(target.getClass()).stream().filter(f -> f.getName().equals(name)).findFirst().orElseThrow().set(target, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    static Object read(Field field, Object target) {
        try {
            return field.get(target);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** What an object's fields hold, or what a lambda has captured. */
    static List<Object> parts(Object target) {
        return fields(target.getClass()).stream().map(f -> read(f, target)).filter(Objects::nonNull).toList();
    }

    static List<Object> list(Object target, String method) {
        return new ArrayList<>(Reflect.<Collection<?>>call(target, method));
    }

    /** Null if there is none of this simple name. */
    static Annotation annotation(Collection<Annotation> annotations, String simpleName) {
        return annotations.stream().filter(a -> a.annotationType().getSimpleName().equals(simpleName)).findFirst().orElse(null);
    }

    /** Implements an interface whose methods return nothing. The listener gets each one's name and arguments. */
    static Object listener(Class<?> type, BiConsumer<String, Object[]> listener) {
        return implement(type, (method, args) -> {
            listener.accept(method, args);
            return null;
        });
    }

    /** Implements an interface by a function of each method's name and arguments. */
    static Object implement(Class<?> type, BiFunction<String, Object[], Object> body) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            if (method.getDeclaringClass() != Object.class) {
                return body.apply(method.getName(), args);
            }
            return method.getName().equals("equals") ? proxy == args[0] : method.invoke(body);
        });
    }
}
