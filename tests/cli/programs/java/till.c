/* The native methods of shop.Till. */
#include <jni.h>

JNIEXPORT void Java_shop_Till_poke(JNIEnv *env, jclass till, jlong address)
{
    *(volatile jlong *)address = 1;
}

JNIEXPORT void Java_shop_Till_callBack(JNIEnv *env, jclass till, jlong address)
{
    jmethodID ring = (*env)->GetStaticMethodID(env, till, "ring", "(J)V");

    (*env)->CallStaticVoidMethod(env, till, ring, address);
    (*env)->ExceptionClear(env);
}

JNIEXPORT void Java_shop_Till_giveUp(JNIEnv *env, jclass till)
{
    (*env)->FatalError(env, "the drawer is stuck");
    (*env)->ExceptionClear(env);
}
