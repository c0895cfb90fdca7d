package breakertest.probe;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Learns of the app's context from one call, added where Spring Boot announces that it is ready. That takes no polling,
 * and does not depend on the shutdown hook, which is the only other place that lists the contexts.
 */
public final class Startup implements ClassFileTransformer {
    private static final String ANNOUNCER = "org/springframework/boot/SpringApplicationRunListeners";
    private static final String TAKES_CONTEXT = "(Lorg/springframework/context/ConfigurableApplicationContext;";

    private static volatile Thread main;
    private static volatile Subject subject;
    private static volatile boolean patched;
    private static volatile boolean startedWithoutServer;
    private static volatile String problem;

    private final Instrumentation instrumentation;

    private Startup(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    static void watch(Instrumentation instrumentation) {
        main = Thread.currentThread();
        instrumentation.addTransformer(new Startup(instrumentation));
    }

    /** Spring calls this for a bootstrap context too, which has no web server. */
    public static void ready(Object started) {
        try {
            if (Arrays.stream(started.getClass().getMethods()).noneMatch(m -> m.getName().equals("getWebServer"))) {
                startedWithoutServer |= !"bootstrap".equals(started.getClass().getMethod("getId").invoke(started));
            } else if (subject == null) {
                subject = new Subject(new Spring(started));
            }
        } catch (Throwable e) {
            problem = "its Spring context cannot be read: " + Api.explain(e);
        }
    }

    /** Null until the main context has started. */
    static Subject subject() {
        return subject;
    }

    /** Why there will be no subject, or null. */
    static String problem() {
        boolean mainHasEnded = !main.isAlive();
        if (subject != null) {
            return null;
        }
        if (problem != null || !mainHasEnded) {
            return problem;
        }
        if (!patched) {
            return "its main method ended without starting Spring Boot";
        }
        return startedWithoutServer ? "Spring Boot started without a web server" : null;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!ANNOUNCER.equals(name)) {
            return null;
        }
        instrumentation.removeTransformer(this);
        try {
            // The added call would stop an app whose class loader does not see the probe.
            Class.forName(Startup.class.getName(), false, loader);
            ClassReader reader = new ClassReader(bytes);
            ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
            reader.accept(new Patch(writer), 0);
            if (!patched) {
                problem = "its version of Spring Boot starts in a way that the probe does not know";
            }
            return writer.toByteArray();
        } catch (Throwable e) {
            problem = "the probe cannot follow Spring Boot's start: " + e;
            return null;
        }
    }

    private static final class Patch extends ClassVisitor {
        Patch(ClassVisitor next) {
            super(Opcodes.ASM9, next);
        }

        @Override
        public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
            MethodVisitor method = super.visitMethod(access, name, type, signature, thrown);
            if (!name.equals("ready") || !type.startsWith(TAKES_CONTEXT)) {
                return method;
            }
            patched = true;
            return new MethodVisitor(Opcodes.ASM9, method) {
                @Override
                public void visitInsn(int opcode) {
                    if (opcode == Opcodes.RETURN) {
                        visitVarInsn(Opcodes.ALOAD, 1);
                        visitMethodInsn(Opcodes.INVOKESTATIC, "breakertest/probe/Startup", "ready", "(Ljava/lang/Object;)V", false);
                    }
                    super.visitInsn(opcode);
                }
            };
        }
    }
}
