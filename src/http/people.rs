//! Routes for users, groups and members.

use axum::Json;
use axum::http::StatusCode;
use lorebase_catalog::{Member, User};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::Routes;
use super::bases::BasePath;
use super::extract::{JsonBody, Path, Query};
use super::problem::Reply;
use crate::service::{
    GroupList, MemberList, Membership, NewUser, Paging, Session, UserEdit, UserPage,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_user, list_users))
        .routes(routes!(get_user, edit_user, delete_user))
        .routes(routes!(list_groups))
        .routes(routes!(list_members))
        .routes(routes!(put_member, delete_member))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct UserPath {
    /// The user's name.
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct MemberPath {
    /// The base's name.
    base: String,
    /// `user:NAME` or `group:NAME`.
    member: String,
}

/// Create a user who signs in with a password.
#[utoipa::path(post, path = "/api/v1/users", request_body = NewUser, responses((status = 201, description = "Created", body = User)))]
async fn create_user(
    session: Session,
    JsonBody(new): JsonBody<NewUser>,
) -> Reply<(StatusCode, Json<User>)> {
    Ok((StatusCode::CREATED, Json(session.create_user(new).await?)))
}

/// List the users, oldest first.
#[utoipa::path(get, path = "/api/v1/users", params(Paging), responses((status = 200, description = "A page", body = UserPage)))]
async fn list_users(session: Session, Query(paging): Query<Paging>) -> Reply<Json<UserPage>> {
    Ok(Json(session.users(paging).await?))
}

/// Read a user.
#[utoipa::path(get, path = "/api/v1/users/{name}", params(UserPath), responses((status = 200, description = "The user", body = User)))]
async fn get_user(session: Session, Path(path): Path<UserPath>) -> Reply<Json<User>> {
    Ok(Json(session.user_named(&path.name).await?))
}

/// Change a user. It holds from the next request, on every replica.
#[utoipa::path(patch, path = "/api/v1/users/{name}", params(UserPath), request_body = UserEdit,
    responses((status = 200, description = "The user", body = User)))]
async fn edit_user(
    session: Session,
    Path(path): Path<UserPath>,
    JsonBody(edit): JsonBody<UserEdit>,
) -> Reply<Json<User>> {
    Ok(Json(session.edit_user(&path.name, edit).await?))
}

/// Delete a user, with the user's conversations and keys. The name is not given again.
#[utoipa::path(delete, path = "/api/v1/users/{name}", params(UserPath), responses((status = 204, description = "Deleted")))]
async fn delete_user(session: Session, Path(path): Path<UserPath>) -> Reply<StatusCode> {
    session.delete_user(&path.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the groups that a user or a base names.
#[utoipa::path(get, path = "/api/v1/groups", responses((status = 200, description = "The groups", body = GroupList)))]
async fn list_groups(session: Session) -> Reply<Json<GroupList>> {
    Ok(Json(session.groups().await?))
}

/// List a base's members.
#[utoipa::path(get, path = "/api/v1/bases/{base}/members", params(BasePath),
    responses((status = 200, description = "The members", body = MemberList)))]
async fn list_members(session: Session, Path(path): Path<BasePath>) -> Reply<Json<MemberList>> {
    Ok(Json(session.members(&path.base).await?))
}

/// Let a user or a group into a base, or change its level.
#[utoipa::path(put, path = "/api/v1/bases/{base}/members/{member}", params(MemberPath), request_body = Membership,
    responses((status = 200, description = "The member", body = Member)))]
async fn put_member(
    session: Session,
    Path(path): Path<MemberPath>,
    JsonBody(membership): JsonBody<Membership>,
) -> Reply<Json<Member>> {
    Ok(Json(session.put_member(&path.base, &path.member, membership).await?))
}

/// Take a member out of a base.
#[utoipa::path(delete, path = "/api/v1/bases/{base}/members/{member}", params(MemberPath),
    responses((status = 204, description = "Taken out")))]
async fn delete_member(session: Session, Path(path): Path<MemberPath>) -> Reply<StatusCode> {
    session.delete_member(&path.base, &path.member).await?;
    Ok(StatusCode::NO_CONTENT)
}
