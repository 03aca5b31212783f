package dev.baton.spring.internal.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ReflectionUtils;

/** The bytecode of a bean's class, of its supertypes and of their nested classes. */
final class BeanClassFiles {
  private final Class<?> beanClass;
  private final Map<String, Class<?>> supertypes = new LinkedHashMap<>();
  private final Map<String, List<MethodModel>> methodsByClass = new HashMap<>();

  BeanClassFiles(Class<?> beanClass) {
    this.beanClass = beanClass;
    addSupertypes(beanClass);
  }

  private void addSupertypes(@Nullable Class<?> type) {
    if (type != null && !type.getName().startsWith("java.")) {
      supertypes.put(getInternalName(type), type);
      addSupertypes(type.getSuperclass());
      Stream.of(type.getInterfaces()).forEach(this::addSupertypes);
    }
  }

  static String getInternalName(Class<?> type) {
    return type.getName().replace('.', '/');
  }

  /** Starts with the bean's class. Leaves out those of the JDK. */
  Collection<Class<?>> getSupertypes() {
    return supertypes.values();
  }

  /** Is empty for unrelated classes, and for those without a class file, as in a native image. */
  List<MethodModel> getMethods(String internalName) {
    return methodsByClass.computeIfAbsent(internalName, this::readMethods);
  }

  private List<MethodModel> readMethods(String internalName) {
    if (supertypes.keySet().stream()
        .noneMatch(type -> (internalName + "$").startsWith(type.split("\\$", 2)[0] + "$"))) {
      return List.of();
    }
    try (InputStream classFile = beanClass.getResourceAsStream("/" + internalName + ".class")) {
      return classFile == null
          ? List.of()
          : ClassFile.of(
                  ClassFile.DebugElementsOption.DROP_DEBUG,
                  ClassFile.LineNumbersOption.DROP_LINE_NUMBERS)
              .parse(classFile.readAllBytes())
              .methods();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the class file of " + internalName, e);
    }
  }

  Optional<CodeModel> findCode(String owner, Call call) {
    return getMethods(owner).stream()
        .filter(method ->
            method.methodName().equalsString(call.name())
                && method.methodTypeSymbol().equals(call.type()))
        .findFirst()
        .flatMap(MethodModel::code);
  }

  /** Returns the method that a call on the bean runs, or null for a constructor. */
  @Nullable Method resolve(Call call) {
    Class<?> owner = supertypes.get(call.owner());
    Method declared =
        owner == null
            ? null
            : Stream.concat(
                    Stream.of(owner.getDeclaredMethods()),
                    Stream.of(ReflectionUtils.getAllDeclaredMethods(owner)))
                .filter(method ->
                    method.getName().equals(call.name()) && getType(method).equals(call.type()))
                .findFirst()
                .orElse(null);
    return declared == null || call.dispatch() == Call.Dispatch.SPECIAL
        ? declared
        : AopUtils.getMostSpecificMethod(declared, beanClass);
  }

  static MethodTypeDesc getType(Method method) {
    return MethodType.methodType(method.getReturnType(), method.getParameterTypes())
        .describeConstable()
        .orElseThrow();
  }
}
