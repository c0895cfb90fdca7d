package breakertest.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The waits of an open breaker, in milliseconds. A zero means no cap, no growth or no chance. */
record Wait(long first, long max, double multiplier, double randomFactor, boolean odd) {
    private static final int ATTEMPTS = 8, DRAWS = 32;

    /** Guesses from the numbers that one of Resilience4j's own functions holds, and checks the guess against its answers. */
    static Wait of(Function<Integer, Long> function) {
        List<Long> longs = new ArrayList<>();
        List<Double> doubles = new ArrayList<>();
        collect(function, longs, doubles);
        long first = function.apply(1);
        if (!longs.isEmpty()) {
            long max = longs.size() > 1 ? longs.get(1) : 0;
            double factor = doubles.isEmpty() ? 0 : doubles.get(0);
            List<Wait> guesses = doubles.size() > 1
                    ? List.of(new Wait(longs.get(0), max, factor, doubles.get(1), false))
                    : List.of(new Wait(longs.get(0), max, factor, 0, false), new Wait(longs.get(0), max, 0, factor, false));
            for (Wait guess : guesses) {
                if (guess.fits(function)) {
                    return guess;
                }
            }
        }
        return new Wait(first, 0, 0, 0, !new Wait(first, 0, 0, 0, false).fits(function));
    }

    private static void collect(Object function, List<Long> longs, List<Double> doubles) {
        if (!function.getClass().getName().startsWith("io.github.resilience4j.core.IntervalFunction")) {
            return;
        }
        for (Object part : Reflect.parts(function)) {
            if (part instanceof Long number) {
                longs.add(number);
            } else if (part instanceof Double number) {
                doubles.add(number);
            } else {
                collect(part, longs, doubles);
            }
        }
    }

    private boolean fits(Function<Integer, Long> function) {
        long mean = first;
        for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
            double slack = randomFactor == 0 ? 0 : mean * randomFactor + 1;
            double cap = max == 0 ? Double.MAX_VALUE : max;
            double least = Math.min(mean - slack, cap), most = Math.min(mean + slack, cap);
            int turn = attempt;
            if (!IntStream.range(0, DRAWS).mapToLong(draw -> function.apply(turn)).allMatch(wait -> wait >= least && wait <= most)) {
                return false;
            }
            mean = multiplier == 0 ? mean : (long) (mean * multiplier);
        }
        return true;
    }
}
