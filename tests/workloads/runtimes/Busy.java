// SPDX-License-Identifier: GPL-2.0-or-later

/** Runs Chain in several threads at once, while collections stop them and its exceptions fly. */
public class Busy {
    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 3; i++) {
            new Thread(() -> Chain.main(arguments)).start();
        }
        for (int i = 0; i < 10; i++) {
            Thread.sleep(50);
            System.gc();
        }
    }
}
