#pragma once

namespace zeppole::core {

template <class T>
struct Link {
  T* previous = nullptr;
  T* next = nullptr;
};

// A list that runs through its elements. It owns none, and no change to it can fail.
template <class T, Link<T> T::* kLink>
class Chain {
 public:
  bool empty() const { return first_ == nullptr; }
  T* first() const { return first_; }
  T* last() const { return last_; }
  static T* next(const T& element) { return (element.*kLink).next; }
  static T* previous(const T& element) { return (element.*kLink).previous; }

  // A place of null is before the first.
  void insertAfter(T* place, T& element) {
    T*& forward = place ? (place->*kLink).next : first_;
    element.*kLink = {place, forward};
    (forward ? (forward->*kLink).previous : last_) = &element;
    forward = &element;
  }
  void append(T& element) { insertAfter(last_, element); }

  void remove(T& element) {
    const auto [before, after] = element.*kLink;
    (before ? (before->*kLink).next : first_) = after;
    (after ? (after->*kLink).previous : last_) = before;
  }
  T& takeFirst() {
    T& element = *first_;
    remove(element);
    return element;
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
};

}  // namespace zeppole::core
