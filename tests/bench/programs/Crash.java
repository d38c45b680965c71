/** Writes through a bad pointer while 20 threads sleep. */
public class Crash {
    static int nest(int depth) throws InterruptedException {
        if (depth == 0) {
            Thread.sleep(100000);
        }
        return nest(depth - 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 20; i++) {
            int depth = i;
            Thread thread = new Thread(new java.util.concurrent.FutureTask<>(() -> nest(depth)));
            thread.setDaemon(true);
            thread.start();
        }
        Thread.sleep(500);
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putAddress(8, 0);
    }
}
