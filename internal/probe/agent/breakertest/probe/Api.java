package breakertest.probe;

import breakertest.probe.fence.Fence;

/** The calls of the Go client. Each record here and in the classes behind it mirrors the Go struct of its name. */
final class Api {
    record Status(boolean ready, String blind, String unfenced, boolean nativeTransportOff) {}

    Object answer(String call, String argument) {
        return switch (call) {
            case "GET /status" -> new Status(Startup.context() != null, Startup.problem(), Fence.problem(), Fence.nativeTransportOff());
            case "GET /clock" -> System.nanoTime();
            default -> throw new IllegalArgumentException("there is no call " + call);
        };
    }

    static String explain(Throwable e) {
        return e.toString();
    }
}
