// Clang crashes on writing these four builtins into a precompiled header. So templates stand for them,
// which late.h defines once that header has been read.
#pragma clang system_header

template <class Type> struct __esimd_members;
template <class Type, unsigned Index> struct __esimd_field;
template <class Type, unsigned Index> struct __esimd_base;

#define __builtin_num_fields(Type) ::__esimd_members<Type>::fields
#define __builtin_num_bases(Type) ::__esimd_members<Type>::bases
#define __builtin_field_type(Type, Index) ::__esimd_field<Type, Index>::object
#define __builtin_base_type(Type, Index) ::__esimd_base<Type, Index>::object
