package breakertest.probe;

import static breakertest.probe.Reflect.field;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Turns a tree of ands and ors into alternatives, each a list of predicates that must all hold. */
final class Predicates {
    static final List<List<Definition>> ALWAYS = List.of(List.of());
    /** The predicates that hold for any one value of a list, and that list's key. */
    private static final Map<String, String> LISTS = Map.of("Path", "patterns", "Host", "patterns", "Method", "methods");

    private Predicates() {}

    /** The leaf function gives nothing for a predicate that always holds. */
    static List<List<Definition>> read(Object predicate, Function<Object, List<Definition>> leaf) {
        String type = predicate.getClass().getName().replaceFirst(".*\\$", "");
        if (!Spring.isFramework(predicate.getClass())) {
            return List.of(leaf.apply(predicate));
        }
        if (type.startsWith("And")) {
            return and(read(field(predicate, "left"), leaf), read(field(predicate, "right"), leaf));
        }
        if (type.startsWith("Or")) {
            return or(read(field(predicate, "left"), leaf), read(field(predicate, "right"), leaf));
        }
        if (type.startsWith("Negate")) {
            return List.of(List.of(new Definition("Not")));
        }
        if (type.equals("DefaultAsyncPredicate") || type.equals("GatewayPredicateWrapper")) {
            return read(field(predicate, "delegate"), leaf);
        }
        return List.of(leaf.apply(predicate));
    }

    static List<List<Definition>> and(List<List<Definition>> left, List<List<Definition>> right) {
        return left.stream().flatMap(l -> right.stream().map(r -> Stream.concat(l.stream(), r.stream()).toList())).toList();
    }

    private static List<List<Definition>> or(List<List<Definition>> left, List<List<Definition>> right) {
        if (left.size() == 1 && right.size() == 1 && left.get(0).size() == 1 && right.get(0).size() == 1) {
            Definition one = left.get(0).get(0), other = right.get(0).get(0);
            String key = LISTS.get(one.name());
            if (key != null && one.name().equals(other.name()) && flags(one, key).equals(flags(other, key))) {
                Definition both = new Definition(one.name()).with(key, Stream.concat(one.values(key).stream(), other.values(key).stream()).toList());
                both.args().addAll(flags(one, key));
                return List.of(List.of(both));
            }
        }
        List<List<Definition>> all = new ArrayList<>(left);
        all.addAll(right);
        return all;
    }

    private static List<Definition.Arg> flags(Definition definition, String listKey) {
        return definition.args().stream().filter(arg -> !arg.key().startsWith(listKey)).toList();
    }
}
