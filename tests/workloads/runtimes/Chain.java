// SPDX-License-Identifier: GPL-2.0-or-later

/**
 * Each of main, level1, level2, ... calls only the next, so a stack that lacks one has skipped it. The
 * calls are of every kind, and the methods so short that many samples are in prologues, epilogues and
 * the stubs between them. Run it without inlining.
 */
public class Chain {
    interface Step {
        long level3(long value);
    }

    abstract static class Base {
        abstract long level5(long value);
    }

    static final Step[] STEPS = {new StepA(), new StepB(), new StepC()};
    static final Base[] BASES = {new BaseA(), new BaseB(), new BaseC()};
    static volatile Object kept;

    static class StepA implements Step {
        public long level3(long value) { return level4(value) + 1; }
    }

    static class StepB implements Step {
        public long level3(long value) { return level4(value) + 2; }
    }

    static class StepC implements Step {
        public long level3(long value) { return level4(value) + 3; }
    }

    static class BaseA extends Base {
        long level5(long value) { return level6(value) + 1; }
    }

    static class BaseB extends Base {
        long level5(long value) { return level6(value) + 2; }
    }

    static class BaseC extends Base {
        long level5(long value) {
            if (value % 4096 == 2) {
                kept = new long[2000];
                throw new IllegalStateException();
            }
            return level6(value) + 3;
        }
    }

    static long level6(long value) { return value * 31; }

    static long level4(long value) { return BASES[(int) (value % 3)].level5(value) + 1; }

    static long level2(long value) {
        long first = value, second = value / 3, third = value / 5;
        return STEPS[(int) (second % 3)].level3(first) + third;
    }

    static long level1(long from) {
        long sum = 0;
        for (long value = from; value < from + 1000; value++) {
            try {
                sum += level2(value);
            } catch (IllegalStateException expected) {
                sum++;
            }
        }
        return sum;
    }

    public static void main(String[] arguments) {
        for (long round = Long.parseLong(arguments[0]); round > 0; round--) {
            level1(1000 * round);
        }
    }
}
