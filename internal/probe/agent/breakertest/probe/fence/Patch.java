package breakertest.probe.fence;

import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.ASTORE;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.F_SAME1;
import static org.objectweb.asm.Opcodes.IFNULL;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.ISTORE;
import static org.objectweb.asm.Opcodes.POP;
import static org.objectweb.asm.Opcodes.RETURN;

import java.io.IOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/** Adds the calls of {@link Hooks} to one class. */
final class Patch extends ClassVisitor {
    /** A method, by its name and as much of its descriptor as is the same in every release. */
    private enum Site {
        CONNECT("connect", "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;Ljava/net/InetAddress;I)"),
        BIND("bind", "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;Ljava/net/InetAddress;I)V"),
        SEND("send", "(Ljava/nio/ByteBuffer;Ljava/net/SocketAddress;)"),
        LOOK_UP("getAllByName0", "(Ljava/lang/String;"),
        LOOK_UP_NAME("getHostFromNameService", "(Ljava/net/InetAddress;"),
        PROXIES("select", "(Ljava/net/URI;)"),
        TRUST("<init>", "(Ljava/lang/String;Ljava/util/Collection;)"),
        LOAD("getClassLoadingLock", "(Ljava/lang/String;)"),
        RESOLVE("resolveHostsFileEntry", "(Ljava/lang/String;)Ljava/net/InetAddress;"),
        RESOLVE_ALL("resolveHostsFileEntries", "(Ljava/lang/String;)Ljava/util/List;");

        final String method;
        final String descriptor;

        Site(String method, String descriptor) {
            this.method = method;
            this.descriptor = descriptor;
        }
    }

    private final Site[] sites;
    private final Set<Site> found = new HashSet<>();

    private Patch(ClassVisitor next, Site[] sites) {
        super(ASM9, next);
        this.sites = sites;
    }

    /** Patches all or nothing. A redefinition, unlike a transformation, survives another agent's work on the same class. */
    static void applyToJdk(Instrumentation instrumentation, boolean trust) throws IOException, ClassNotFoundException, UnmodifiableClassException {
        List<ClassDefinition> classes = new ArrayList<>(List.of(
                jdkClass("sun.nio.ch.Net", Site.CONNECT, Site.BIND),
                jdkClass("sun.nio.ch.DatagramChannelImpl", Site.SEND),
                jdkClass("java.net.InetAddress", Site.LOOK_UP, Site.LOOK_UP_NAME),
                jdkClass("sun.net.spi.DefaultProxySelector", Site.PROXIES),
                jdkClass("java.lang.ClassLoader", Site.LOAD)));
        if (trust) {
            classes.add(jdkClass("sun.security.ssl.X509TrustManagerImpl", Site.TRUST));
        }
        instrumentation.redefineClasses(classes.toArray(new ClassDefinition[0]));
    }

    static byte[] applyToNettyResolver(byte[] bytes) {
        return apply(bytes, Site.RESOLVE, Site.RESOLVE_ALL);
    }

    private static ClassDefinition jdkClass(String name, Site... sites) throws IOException, ClassNotFoundException {
        Class<?> type = Class.forName(name, false, null);
        return new ClassDefinition(type, apply(Fence.bytesOf(type.getModule(), name.replace('.', '/')), sites));
    }

    private static byte[] apply(byte[] bytes, Site... sites) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        Patch patch = new Patch(writer, sites);
        reader.accept(patch, 0);
        for (Site site : sites) {
            if (!patch.found.contains(site)) {
                throw new IllegalStateException(reader.getClassName() + " has no method " + site.method + " of a known form");
            }
        }
        return writer.toByteArray();
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
        for (Site site : sites) {
            if (name.equals(site.method) && descriptor.startsWith(site.descriptor)) {
                found.add(site);
                return new Call(next, site, (access & ACC_STATIC) != 0 ? 0 : 1, Type.getReturnType(descriptor));
            }
        }
        return next;
    }

    private static final class Call extends MethodVisitor {
        private final Site site;
        /** The variable that holds the method's first argument. */
        private final int first;
        private final Type result;

        Call(MethodVisitor next, Site site, int first, Type result) {
            super(ASM9, next);
            this.site = site;
            this.first = first;
            this.result = result;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            switch (site) {
                case CONNECT -> redirect(first + 2, first + 3);
                case SEND -> replace(first + 1, "send", "(Ljava/net/SocketAddress;)Ljava/net/SocketAddress;");
                case TRUST -> replace(first + 1, "trust", "(Ljava/util/Collection;)Ljava/util/Collection;");
                case LOOK_UP -> answer("lookUp", "(Ljava/lang/String;)[Ljava/net/InetAddress;");
                case LOOK_UP_NAME -> answer("lookUpName", "(Ljava/net/InetAddress;)Ljava/lang/String;");
                case RESOLVE -> answer("resolve", site.descriptor);
                case RESOLVE_ALL -> answer("resolveAll", site.descriptor);
                case PROXIES -> answer("proxies", "(Ljava/net/URI;)Ljava/util/List;");
                case LOAD -> {
                    visitVarInsn(ALOAD, 0);
                    visitVarInsn(ALOAD, first);
                    hook("load", "(Ljava/lang/ClassLoader;Ljava/lang/String;)V");
                }
                case BIND -> {
                    // The port is known only at the method's end.
                }
            }
        }

        @Override
        public void visitInsn(int opcode) {
            if (site == Site.BIND && opcode == RETURN) {
                visitVarInsn(ALOAD, first + 1);
                visitMethodInsn(INVOKESTATIC, "sun/nio/ch/Net", "localAddress", "(Ljava/io/FileDescriptor;)Ljava/net/InetSocketAddress;", false);
                hook("bind", "(Ljava/net/InetSocketAddress;)V");
            }
            super.visitInsn(opcode);
        }

        private void redirect(int address, int port) {
            visitVarInsn(ALOAD, address);
            visitVarInsn(ILOAD, port);
            hook("connect", "(Ljava/net/InetAddress;I)Ljava/net/InetSocketAddress;");
            visitInsn(DUP);
            visitMethodInsn(INVOKEVIRTUAL, "java/net/InetSocketAddress", "getAddress", "()Ljava/net/InetAddress;", false);
            visitVarInsn(ASTORE, address);
            visitMethodInsn(INVOKEVIRTUAL, "java/net/InetSocketAddress", "getPort", "()I", false);
            visitVarInsn(ISTORE, port);
        }

        private void replace(int argument, String hook, String descriptor) {
            visitVarInsn(ALOAD, argument);
            hook(hook, descriptor);
            visitVarInsn(ASTORE, argument);
        }

        /** Returns what the hook makes of the first argument, unless that is null. */
        private void answer(String hook, String descriptor) {
            Label unanswered = new Label();
            visitVarInsn(ALOAD, first);
            hook(hook, descriptor);
            visitInsn(DUP);
            visitJumpInsn(IFNULL, unanswered);
            visitInsn(ARETURN);
            visitLabel(unanswered);
            visitFrame(F_SAME1, 0, null, 1, new Object[] {result.getInternalName()});
            visitInsn(POP);
        }

        private void hook(String name, String descriptor) {
            visitMethodInsn(INVOKESTATIC, Fence.HOOKS, name, descriptor, false);
        }
    }
}
