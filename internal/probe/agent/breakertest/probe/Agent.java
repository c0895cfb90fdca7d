package breakertest.probe;

import breakertest.probe.fence.Fence;
import java.io.FileInputStream;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.util.Properties;

/** The probe's way into a JVM: -javaagent:probe.jar=FILE, where the file holds its settings. */
public final class Agent {
    private Agent() {}

    public static void premain(String file, Instrumentation instrumentation) {
        try {
            Properties settings = new Properties();
            try (InputStream in = new FileInputStream(file)) {
                settings.load(in);
            }
            // First, so that nothing has used the network yet.
            Fence.install(settings, instrumentation);
            Startup.watch(instrumentation);
            Server.start(settings, new Api(instrumentation));
        } catch (Throwable e) {
            // Anything thrown from here would abort the JVM.
            complain(e);
        }
    }

    static void complain(Throwable e) {
        System.err.println("breakertest's probe cannot attach: " + e);
    }
}
