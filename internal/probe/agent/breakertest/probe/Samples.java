package breakertest.probe;

import static breakertest.probe.Reflect.annotation;
import static breakertest.probe.Reflect.call;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes up a value of a type, in the shape of its JSON, that meets the simple validation annotations. */
final class Samples {
    private static final int MAX_DEPTH = 5, MAX_ITEMS = 100, MAX_GUESSED_LENGTH = 36;
    private static final String UUID = "00000000-0000-4000-8000-000000000001", EMAIL = "user@example.test";
    private static final Set<String> WRAPPERS = Set.of("Optional", "Mono", "HttpEntity", "RequestEntity", "ResponseEntity", "CompletableFuture");

    private final String naming;
    private final Set<Class<?>> enclosing = new HashSet<>();
    private final Map<Type, Type> typeArguments = new HashMap<>();

    /** Takes the name of Jackson's naming strategy, which may be empty. */
    Samples(String naming) {
        this.naming = naming;
    }

    /** Null for a value that is best left out. */
    Object of(Type generic, List<Annotation> rules, String name) {
        Type type = resolve(generic);
        if (type instanceof GenericArrayType array) {
            return items(array.getGenericComponentType(), rules, name);
        }
        Class<?> raw = (Class<?>) (type instanceof ParameterizedType p ? p.getRawType() : type);
        Type[] arguments = type instanceof ParameterizedType p ? p.getActualTypeArguments() : new Type[] {Object.class};
        if (WRAPPERS.contains(raw.getSimpleName()) && Spring.isFramework(raw)) {
            return of(arguments[0], rules, name);
        }
        if (raw.isArray()) {
            return raw == byte[].class ? "AQID" : items(raw.getComponentType(), rules, name);
        }
        if (Map.class.isAssignableFrom(raw) || raw == Object.class || raw.getSimpleName().matches("JsonNode|ObjectNode")) {
            return Map.of();
        }
        if (Iterable.class.isAssignableFrom(raw) || raw.getName().equals("reactor.core.publisher.Flux")) {
            return items(arguments.length == 0 ? Object.class : arguments[0], rules, name);
        }
        if (raw.isEnum()) {
            return constant(raw);
        }
        if (raw.isPrimitive() || Spring.isFramework(raw)) {
            return scalar(raw, rules, name);
        }
        for (int i = 0; type instanceof ParameterizedType && i < arguments.length; i++) {
            typeArguments.put(raw.getTypeParameters()[i], resolve(arguments[i]));
        }
        return object(raw);
    }

    private Type resolve(Type type) {
        if (type instanceof WildcardType wildcard) {
            return resolve(wildcard.getUpperBounds()[0]);
        }
        return type instanceof TypeVariable ? typeArguments.getOrDefault(type, Object.class) : type;
    }

    private List<Object> items(Type type, List<Annotation> rules, String name) {
        Object item = enclosing.size() < MAX_DEPTH ? of(type, List.of(), name) : null;
        return item == null ? List.of() : Collections.nCopies(Math.min(size(rules, 1), MAX_ITEMS), item);
    }

    private Map<String, Object> object(Class<?> type) {
        if (enclosing.size() >= MAX_DEPTH || !enclosing.add(type)) {
            return null;
        }
        Annotation own = annotation(List.of(type.getAnnotations()), "JsonNaming");
        String strategy = (own == null ? naming : call(own, "value").toString()).toLowerCase(Locale.ROOT);
        Map<String, Object> members = new LinkedHashMap<>();
        for (Field field : Reflect.fields(type)) {
            List<Annotation> rules = new ArrayList<>(List.of(field.getAnnotations()));
            rules.addAll(List.of(field.getAnnotatedType().getAnnotations()));
            if (!field.isSynthetic() && !Modifier.isTransient(field.getModifiers())
                    && Stream.of("JsonIgnore", "Null", "GeneratedValue").allMatch(rule -> annotation(rules, rule) == null)) {
                members.put(key(field.getName(), rules, strategy), of(field.getGenericType(), rules, field.getName()));
            }
        }
        enclosing.remove(type);
        return members;
    }

    private static String key(String name, List<Annotation> rules, String strategy) {
        String given = attribute(rules, "JsonProperty", "value", "");
        if (!given.isEmpty()) {
            return given;
        }
        String joint = strategy.contains("snake") ? "_" : strategy.contains("kebab") ? "-" : null;
        return joint == null ? name : name.replaceAll("(?<=[a-z0-9])(?=[A-Z])", joint).toLowerCase(Locale.ROOT);
    }

    private static String constant(Class<?> type) {
        for (Field field : type.getFields()) {
            if (field.isEnumConstant()) {
                return key(field.getName(), List.of(field.getAnnotations()), "");
            }
        }
        return null;
    }

    private static Object scalar(Class<?> type, List<Annotation> rules, String name) {
        boolean future = annotation(rules, "Future") != null || annotation(rules, "FutureOrPresent") != null;
        String year = future ? "2099" : "2020", day = year + "-01-01";
        return switch (type.getSimpleName()) {
            case "String", "CharSequence" -> string(rules, name.toLowerCase(Locale.ROOT));
            case "boolean", "Boolean" -> annotation(rules, "AssertFalse") == null;
            case "char", "Character" -> "a";
            case "UUID" -> UUID;
            case "URI", "URL" -> "http://example.test/";
            case "LocalDate" -> day;
            case "LocalTime" -> "12:00:00";
            case "LocalDateTime" -> day + "T12:00:00";
            case "Instant", "OffsetDateTime", "ZonedDateTime", "Date", "Timestamp" -> day + "T12:00:00Z";
            case "YearMonth" -> year + "-01";
            case "Duration" -> "PT1S";
            case "Locale" -> "en";
            case "Currency" -> "USD";
            default -> type.isPrimitive() || Number.class.isAssignableFrom(type) ? number(rules) : null;
        };
    }

    private static BigDecimal number(List<Annotation> rules) {
        boolean negative = annotation(rules, "Negative") != null || annotation(rules, "NegativeOrZero") != null;
        BigDecimal value = BigDecimal.valueOf(negative ? -1 : 1);
        BigDecimal least = bound(rules, "Min", "min"), most = bound(rules, "Max", "max");
        boolean open = !attribute(rules, "DecimalMin", "inclusive", true) || !attribute(rules, "DecimalMax", "inclusive", true);
        if (open && least != null && most != null) {
            return least.add(most).divide(BigDecimal.valueOf(2));
        }
        BigDecimal step = open ? BigDecimal.ONE : BigDecimal.ZERO;
        value = least == null ? value : value.max(least.add(step));
        return most == null ? value : value.min(most.subtract(step));
    }

    private static BigDecimal bound(List<Annotation> rules, String rule, String ofRange) {
        Object bound = attribute(rules, rule, "value", attribute(rules, "Decimal" + rule, "value", Samples.<Object>attribute(rules, "Range", ofRange, null)));
        return bound == null ? null : new BigDecimal(bound.toString());
    }

    /** Digits, since a string is often an id that the app goes on to parse. */
    private static String string(List<Annotation> rules, String name) {
        String value = annotation(rules, "Email") != null || name.endsWith("email") ? EMAIL
                : annotation(rules, "URL") != null ? "http://example.test/" : "1".repeat(size(rules, 1));
        String regexp = attribute(rules, "Pattern", "regexp", "");
        return regexp.isEmpty() ? value : matching(regexp, value);
    }

    private static int size(List<Annotation> rules, int wanted) {
        int least = attribute(rules, "Size", "min", attribute(rules, "Length", "min", 0));
        return Math.min(Math.max(wanted, least), attribute(rules, "Size", "max", attribute(rules, "Length", "max", Integer.MAX_VALUE)));
    }

    /** The preferred text if the expression takes it, or else the first of some plain guesses that it does take. */
    static String matching(String regexp, String preferred) {
        Stream<String> runs = IntStream.rangeClosed(1, MAX_GUESSED_LENGTH).boxed().flatMap(n -> Stream.of("1".repeat(n), "a".repeat(n), "A".repeat(n)));
        Stream<String> words = Stream.of(regexp.split("[^\\w-]+")).filter(word -> !word.isEmpty());
        return Stream.of(Stream.of(preferred, UUID, EMAIL, "Aa1!Aa1!Aa1!"), runs, words).flatMap(guesses -> guesses)
                .filter(guess -> guess.matches(regexp)).findFirst().orElse(preferred);
    }

    private static <T> T attribute(List<Annotation> rules, String rule, String name, T otherwise) {
        Annotation annotation = annotation(rules, rule);
        return annotation == null || !Reflect.has(annotation, name) ? otherwise : call(annotation, name);
    }
}
