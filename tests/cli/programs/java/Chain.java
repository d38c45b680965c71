import java.util.function.IntUnaryOperator;

/** For sample_java.py: each stepN is called only by the one before, so any true stack is a start of that chain. */
public class Chain {
    interface Link {
        int step3(int value);
    }

    static class Odd implements Link {
        public int step3(int value) { return step4(value) + 1; }
    }

    static class Even implements Link {
        public int step3(int value) { return step4(value) + 2; }
    }

    static class Other implements Link {
        public int step3(int value) { return step4(value) + 3; }
    }

    static final Link[] LINKS = {new Odd(), new Even(), new Other()};
    static final int[] FROM = new int[200], TO = new int[200];
    static IntUnaryOperator sixth = Chain::step6;
    static int sink;

    static int step1(int value) { return step2(value) + 1; }

    static int step2(int value) { return LINKS[value % 3].step3(value) + 1; }

    static int step4(int value) { return step5(value, 1, 2, 3, 4, 5, 6, 7, 8, 9) + 1; }

    static synchronized int step5(int a, int b, int c, int d, int e, int f, int g, int h, int i, long j) {
        return sixth.applyAsInt(a) + b + i;
    }

    static int step6(int value) { return step7(value) + 1; }

    static int step7(int value) { return step8(value) + 1; }

    static int step8(int value) {
        System.arraycopy(FROM, 0, TO, 0, value & 127);
        return value % 4 == 0 ? (int) System.nanoTime() : Thread.currentThread().isAlive() ? 1 : 0;
    }

    public static void main(String[] arguments) {
        for (int i = 0; ; i = (i + 1) & 0xffff) {
            sink += step1(i);
        }
    }
}
