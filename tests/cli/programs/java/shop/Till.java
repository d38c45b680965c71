package shop;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import sun.misc.Unsafe;

/** Crashes in the way that its second argument names. The first is the path of till.c's library. */
public class Till {
    static final int HOT = 30000;
    static Unsafe unsafe = findUnsafe();
    static Pricing pricing = new Pricing();

    static native void poke(long address);

    static native void callBack(long address);

    static native void giveUp();

    static Unsafe findUnsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    static void store(long address) {
        poke(address); // store
    }

    static void ring(long address) {
        store(address); // ring
    }

    static void checkOut(long address) {
        ring(address); // checkOut
    }

    static long load(long address) {
        return unsafe.getLong(address) + 1; // load
    }

    static long total(long address) {
        return load(address) * 3; // total
    }

    static void copy(long from, long to) {
        unsafe.copyMemory(from, to, 8); // copy
    }

    static class Pricing {
        int price() {
            return 1;
        }
    }

    static class Discount extends Pricing {
        int price() {
            return 0;
        }
    }

    /** Loading a second kind of Pricing invalidates the compiled code of its caller. */
    static void restock(long address) throws Exception {
        if (address == 0) {
            Class.forName("shop.Till$Discount");
        }
        poke(address); // restock
    }

    static int reprice(long address) throws Exception {
        restock(address); // reprice
        return pricing.price();
    }

    /** Its name is like that of a generated class. */
    static class Proxy2 implements LongConsumer {
        public void accept(long address) {
            poke(address); // accept
        }
    }

    static void pass(LongConsumer consumer) {
        consumer.accept(0); // pass
    }

    static void descend(int depth) {
        if (depth == 0) {
            poke(0); // bottom
        }
        descend(depth - 1); // descend
    }

    static void nap() {
        LockSupport.parkNanos(20_000_000);
        poke(0); // nap
    }

    static void hoard() {
        List<long[]> kept = new ArrayList<>();
        while (true) {
            kept.add(new long[1 << 17]); // hoard
        }
    }

    static void idle(CountDownLatch started) {
        synchronized (Till.class) {
            started.countDown();
            try {
                Till.class.wait(); // idle
            } catch (InterruptedException error) {
                return;
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        CountDownLatch started = new CountDownLatch(1);
        Thread idler = new Thread(() -> idle(started)); // idler
        idler.setDaemon(true);
        idler.start();
        started.await();
        long good;
        synchronized (Till.class) {
            good = unsafe.allocateMemory(8);
        }

        switch (arguments[1]) {
        case "interpreted":
            checkOut(0); // interpreted
        case "compiled":
            for (int left = HOT; ; left--) checkOut(left > 0 ? good : 0); // compiled
        case "fault":
            for (int left = HOT; ; left--) total(left > 0 ? good : 16); // fault
        case "stub":
            for (int left = HOT; ; left--) copy(good, left > 0 ? good : 16); // stub
        case "fatal":
            giveUp(); // fatal
        case "deoptimized":
            for (int left = HOT; ; left--) reprice(left > 0 ? good : 0); // deoptimized
        case "callback":
            callBack(0); // callback
        case "generated":
            pass((LongConsumer) Proxy.newProxyInstance(Till.class.getClassLoader(), new Class<?>[] {LongConsumer.class},
                    (proxy, method, values) -> { new Proxy2().accept(0); return null; })); // handler
        case "lambda":
            pass(address -> poke(address));
        case "deep":
            descend(2000); // deep
        case "virtual":
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) Till::nap);
            idler.join();
        case "corrupt":
            unsafe.putInt(arguments, (long) unsafe.arrayBaseOffset(String[].class), 0x1230);
            System.gc();
            System.out.println(arguments.length);
        case "heap":
            hoard(); // heap
        case "exception":
            throw new ArithmeticException("no change"); // exception
        }
    }
}
